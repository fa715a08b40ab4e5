"""Text logic, free of Django: prompts, reading replies, masking, punctuation and disfluencies."""
