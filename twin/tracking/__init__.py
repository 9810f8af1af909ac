"""From what devices report to where things are and what they are called. Start at `presence.py`."""
