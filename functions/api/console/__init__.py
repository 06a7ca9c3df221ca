"""The web console. It does everything by calling the API's routes, which check the rights."""
