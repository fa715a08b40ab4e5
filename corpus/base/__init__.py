"""Small tools that every package uses: errors for users, translation, batches, disk space, optional extras."""
