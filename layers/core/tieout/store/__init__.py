"""Durable state: the table, the bucket, and the messages that a write owes."""
