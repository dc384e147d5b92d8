"""The torch modules, and how they are stored and decoded."""
