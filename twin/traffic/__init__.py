"""The roads around the plant: SUMO, the event pipeline, and signal and speed control."""
