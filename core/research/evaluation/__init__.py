"""Measuring the networks and the policy, beside simpler rules."""
