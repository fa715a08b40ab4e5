"""What views share: tickets, forms, and the parts of the review pages."""
