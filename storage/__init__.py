"""What is kept: the database, its encryption, and readers of log files."""
