"""What the web room and the replay report are drawn with."""
