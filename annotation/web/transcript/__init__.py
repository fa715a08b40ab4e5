"""The transcript editor: its page and its saves, for a stored document and for one that is not imported yet."""
