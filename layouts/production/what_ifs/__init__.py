"""The What-ifs page."""
