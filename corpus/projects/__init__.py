"""Projects and what each stores: the guideline, recordings and the assignment of splits."""
