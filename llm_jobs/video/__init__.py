"""From a video to timed lines. `frames`, `ocr`, `band`, `lines`, `reading` and `fetching` need the video extra."""
