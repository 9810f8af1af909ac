"""The HTTP server, and how it shares out its threads."""
