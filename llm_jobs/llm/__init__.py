"""Calling a language model for a project: contexts, prompt versions, pacing and the budget."""
