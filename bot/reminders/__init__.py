"""Notes and reminders, and whatever is posted at a set time."""
