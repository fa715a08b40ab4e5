"""Experiments: systems on a release's test split."""
