"""Whom to tell of a failed check, and when."""
