"""Corpus statistics, and the snapshot of a project that they and releases read."""
