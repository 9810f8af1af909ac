"""The Kpis page."""
