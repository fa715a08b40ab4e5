"""Studying a population of finals: its statistics, concordance, frequent edits and label rates."""
