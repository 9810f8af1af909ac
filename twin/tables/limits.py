"""How much one table may hold. Past these it is refused before it can exhaust the machine."""

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_LINE_CHARACTERS = 2_000_000
MAX_COLUMNS = 20_000
MAX_ROWS = 20_000_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 30_000_000
"""Lower than for text, as a whole sheet is held in memory, empty cells included."""
MAX_BUNDLE_BYTES = 50_000_000
"""Unpacked, for a set of tables that is read at once, and for a table that came in an archive."""
MAX_BUNDLE_TABLES = 100
