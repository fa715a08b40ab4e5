"""The kinds of drafter, and those that the operator has set up."""
