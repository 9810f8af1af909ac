"""Machine logs, as CSV or xlsx, into events. Start at `read.py`."""
