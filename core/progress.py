"""The logger for slow steps, such as a download. Its lines are shown even where others are not."""

PROGRESS = "chimein.progress"
