"""Heavy work in child processes. Start at `jobs.py`."""
