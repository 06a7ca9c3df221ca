"""What `tieout init` writes: a rule for each table of two databases."""
