"""The shop: machines and orders, what they did, and what they could do."""
