import io

import openpyxl

from abs_tasks.sources.files import read_tables
from abs_tasks.sources.files.notes import flag_of


def values(tables, column, table="t"):
    """A column as a list, with None for missing."""
    series = tables[table][column]
    return series.astype(object).where(series.notna(), None).tolist()


def doubts(tables):
    return [(decision.kind, decision.column) for decision in tables.decisions if decision.ambiguous]


def kinds(tables):
    return [decision.kind for decision in tables.decisions]


def assert_flags_settle(path):
    """Each doubt's two options give its two readings, and leave it in doubt no more."""
    tables = read_tables(path)
    for decision in (each for each in tables.decisions if each.readings):
        chosen, other = (read_tables(path, **dict([setting])) for setting in decision.readings)
        (doubt,) = (each for each in tables.doubts if each.flag == flag_of(decision.readings[1]))
        second, table = doubt.read(), decision.table
        assert list(second) == list(tables)
        assert list(second[table]) == list(tables[table])
        assert chosen[table].equals(tables[table])
        assert not second[table].equals(tables[table])
        assert second[table].iloc[:, 0].equals(other[table].iloc[:, 0])
        assert decision.readings not in [each.readings for each in chosen.decisions + other.decisions]


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(content := io.BytesIO())
    return content.getvalue()
