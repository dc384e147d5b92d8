"""Adapters translate and deliver. They decide nothing."""
