"""The Kiosk page."""
