"""The REST API. Its views are thin callers of the functions that the pages call."""
