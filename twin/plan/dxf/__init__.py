"""DXF drawings: file -> strokes -> unit -> roles -> obstacles and footprint."""
