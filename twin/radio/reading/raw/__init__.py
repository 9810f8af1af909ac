"""Surveys from the saved output of iwlist, iw and nmcli."""
