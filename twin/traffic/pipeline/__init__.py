"""SUMO's events to twin instances, and feedback back to the road."""
