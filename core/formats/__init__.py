"""How Slack and Discord write messages, in their events and in their exports alike."""
