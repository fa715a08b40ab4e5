"""Scoring a system's outputs against references. Free of Django.

`base` says what a metric declares, and `registry` lists the metrics.
"""
