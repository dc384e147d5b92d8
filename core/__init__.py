"""What thinks: messages, context, policy, generators, networks and their training."""
