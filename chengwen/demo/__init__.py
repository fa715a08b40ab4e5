"""The sample project, with model-written interviews and simulated reviewers."""
