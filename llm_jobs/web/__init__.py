"""What views share: forms and the job card."""
