"""What people do with a sentence: the queue, reviews, discussion, rulings, gold, examples and exclusions."""
