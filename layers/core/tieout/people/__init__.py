"""Users, and who of them is on call."""
