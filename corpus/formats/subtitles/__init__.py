"""Subtitle files, and the conventions of captions."""
