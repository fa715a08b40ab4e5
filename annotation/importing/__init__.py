"""From files to stored documents. `pipeline` is the way in."""
