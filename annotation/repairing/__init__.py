"""Correcting the transcript: typos, splits, merges and speakers."""
