"""The shop as it is now, from the events of its machines."""
