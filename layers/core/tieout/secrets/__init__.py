"""Secrets: typed once, stored encrypted, never shown."""
