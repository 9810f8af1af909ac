"""Users' files, and generated networks, made into scenarios that are safe to run."""
