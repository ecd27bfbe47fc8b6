"""Arguments and output. No decisions."""
