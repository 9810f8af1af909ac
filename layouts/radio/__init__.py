"""The Radio page: maps, access-point planning, surveying on the map, and health. Each is a tab."""
