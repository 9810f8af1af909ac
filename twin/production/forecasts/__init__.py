"""From a sensor history to a forecaster, and from readings to forecasts. Start at training.py."""
