"""Corpora and annotation exports in JSON."""
