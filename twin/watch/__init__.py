"""Zones, rules and alarms."""
