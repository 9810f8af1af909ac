"""The live state and the site's database."""
