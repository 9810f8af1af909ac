"""The HTTP API, in a file for each area. `inputs` and `replies` say what a route takes and gives."""
