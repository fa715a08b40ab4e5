"""Releases: frozen, hashed copies of a project in the formats that others use."""
