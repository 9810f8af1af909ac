"""Which machine does each step of each lot, and when. Start at search.py, or for a site at shelf.py."""
