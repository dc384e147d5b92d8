"""The prompt that `instruct` and `endpoint` share."""
