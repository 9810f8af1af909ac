"""The What_ifs page."""
