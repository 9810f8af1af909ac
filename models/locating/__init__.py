"""The default locator and the motion filter."""
