"""Talks to real devices in their own protocols, and to the twin in its messages."""
