"""Figures that read a whole project, and their cache."""
