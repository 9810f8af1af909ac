"""A site's floors with what is placed on them, and the whole site going out and in."""
