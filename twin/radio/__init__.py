"""Surveys, locating and tracking."""
