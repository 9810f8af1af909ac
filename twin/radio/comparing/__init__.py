"""Trains several kinds of locator on one survey, and scores them all on the same scans."""
