"""From files to stored documents. Start at `pipeline`; videos and other media plug in through `media_importers`."""
