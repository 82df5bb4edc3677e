"""Read files as analysts save them, and say what was decided on the way."""

from abs_tasks.tables.reading.sources import read_tables, table_from_cells
from abs_tasks.tables.reading.tables import Decision, Tables

__all__ = ["Decision", "Tables", "read_tables", "table_from_cells"]
