"""Routes, missions and robots."""
