"""Jobs that other systems run: their events, notifications and gates."""
