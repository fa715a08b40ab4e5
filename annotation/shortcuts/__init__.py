"""Keyboard shortcuts: the commands, the keys that they can have, and each person's own."""
