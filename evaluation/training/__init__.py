"""Training drafters on the train split. All but `jobs` is free of Django, and runs in a process of its own."""
