"""Steers robots that have only wheels, radio and perhaps a scanner."""
