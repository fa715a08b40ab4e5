"""Agreement between reviewers, and how each reviewer and drafter has done."""
