"""What every function needs from its surroundings: settings, a clock, AWS clients, queues and logs."""
