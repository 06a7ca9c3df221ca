"""Destinations, and how a notice reaches one."""
