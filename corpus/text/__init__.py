"""Text logic, free of Django: records, label schemes, context, segmentation, splits and similarity."""
