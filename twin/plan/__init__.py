"""Drawings and maps, read into shapely geometry."""
