"""Machine events into KPIs. Start at `report.py`."""
