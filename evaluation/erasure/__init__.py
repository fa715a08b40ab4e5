"""Erasing a transcript, with all that copies or quotes it."""
