"""Programs that reach a running twin from outside, through its API."""
