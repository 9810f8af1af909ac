"""Socket.IO as the twin and its web nodes both serve it. `audience.py` fans frames out to viewers."""
