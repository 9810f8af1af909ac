"""How the twin reaches real devices, and how each source of messages is doing."""
