"""Correcting the transcript: slips, splits, merges and speakers."""
