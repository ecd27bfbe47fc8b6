"""Causes, their fixes, and how to recognise them in a log."""
