"""The console's phrases, in one file a language."""
