"""A sentence's stored state, and reading it: drafts, progress, lists, search and the full history."""
