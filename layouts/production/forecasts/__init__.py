"""The Forecasts page."""
