"""Making drafts: the job, one more draft on request, prompt trials, and drafts from outside."""
