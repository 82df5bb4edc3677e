"""Read files as analysts save them, and say what was decided on the way."""

from abs_tasks.sources.files.sources import read_tables, table_from_cells
from abs_tasks.sources.files.tables import Decision, Tables

__all__ = ["Decision", "Tables", "read_tables", "table_from_cells"]
