"""Rules, and how a run of one reaches its verdict."""
