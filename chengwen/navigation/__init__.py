"""The sidebar and the tabs: which pages there are, who sees them, and what waits on each."""
