"""The survey of a project's personal data, and a lead's decisions on it."""
