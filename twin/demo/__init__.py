"""A simulated site whose devices use the same door as real ones."""
