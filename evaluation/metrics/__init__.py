"""Metrics, as pure functions. Each is counts for one sentence and a formula over their sums."""
