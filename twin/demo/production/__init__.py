"""The demo's machines, their orders, and the robots and lorries that serve them. Start at `plant.py`."""
