"""Tables as people save them, from CSV files and workbooks, with the line that each row came from."""

from twin.tables.header import Heading
from twin.tables.read import parse_table, read_table
from twin.tables.settings import Settings
from twin.tables.table import Column, Table
from twin.tables.times import epoch_seconds

__all__ = ["Column", "Heading", "Settings", "Table", "epoch_seconds", "parse_table", "read_table"]
