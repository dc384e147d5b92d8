"""What thinks: messages, evidence, the listener, the policy, generators and their training."""

from core import old_names

old_names.install()
