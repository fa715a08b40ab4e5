"""A document's details: metadata, consent, context-only speakers, and copies of withheld text."""
