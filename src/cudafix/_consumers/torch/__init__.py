"""All that touches torch's private functions."""
