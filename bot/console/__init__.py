"""The admins' console. It reads as its admin may, and changes things only by commands."""
