"""A shop as the tables that people keep: read, checked, and written."""
