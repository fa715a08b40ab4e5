"""What views share: request parameters and forms."""
