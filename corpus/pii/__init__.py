"""Finding and replacing personal data in text. Free of Django."""
