"""Forms: what they show of an object, and how what was typed becomes one again."""
