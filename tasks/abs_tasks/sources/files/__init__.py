"""Read files as analysts save them, and say what was decided on the way."""

from abs_tasks.sources.files.sources import read_tables, table_from_cells
from abs_tasks.sources.files.tables import Tables
from abs_tasks.sources.source import Decision, Doubt

__all__ = ["Decision", "Doubt", "Tables", "read_tables", "table_from_cells"]
