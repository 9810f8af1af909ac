"""The Roads page: the simulated traffic on its network, and what an operator can do with it."""
