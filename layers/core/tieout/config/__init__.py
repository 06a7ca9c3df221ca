"""What users configure: its shared field types, its validation and its catalog."""
