"""What thinks: messages, evidence, the listener, the policy, generators and their training."""
