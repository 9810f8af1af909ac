"""Who gets green, and how fast traffic may drive."""
