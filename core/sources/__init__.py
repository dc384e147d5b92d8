"""Answers that people gave in chat, and what the room makes of the bot's own."""
