"""The console's phrases, in one file a language, and its translations of the API's messages."""
