"""Notices and reports."""
