"""The live state, packed for the pages that draw it."""
