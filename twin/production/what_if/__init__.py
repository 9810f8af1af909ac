"""Changes to a shop, simulated beside the shop as it is. Start at `comparing.py`."""
