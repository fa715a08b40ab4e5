"""Text logic, free of Django: the diff, the checks, and carrying answers over a repair."""
