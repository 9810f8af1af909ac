"""The Zones page."""
