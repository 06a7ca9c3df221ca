"""The databases that a rule can query."""
