"""What people do with sentences: the queue, reviews, discussion, rulings, gold, examples, exclusions and samples."""
