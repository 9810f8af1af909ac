"""The factory itself. Metres, seconds, radians and UTC; y points up."""
