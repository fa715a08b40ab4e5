"""Background jobs of every kind: their life cycle, and the threads and workers that run them."""
