"""What changed from one release to another, or since the latest."""
