"""The Dash pages, each with its callbacks."""
