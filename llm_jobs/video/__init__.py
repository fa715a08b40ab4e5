"""From a video to a document. Start at `importer` and `video_job`.

`frames`, `sound`, `ocr`, `band`, `lines`, `reading` and `fetching` need the video extra, so other modules load them
through `extras.module_of`.
"""
