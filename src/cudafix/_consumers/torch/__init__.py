"""All that touches torch's private parts."""
