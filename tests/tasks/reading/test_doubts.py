import os
import pickle
import threading

import pandas as pd
import pytest

from abs_agent.errors import InputError
from abs_tasks.sources.files import read_tables, table_from_cells

VISITS = "day,visitors\n03/04/2024,10\n04/03/2024,7\n05/04/2024,20\n06/07/2024,1\n"


def in_april(tables):
    frame = next(iter(tables.values()))
    return frame.loc[frame["day"].dt.month == 4, "visitors"].sum()


def test_a_doubt_reads_the_file_the_other_way(read):
    tables = pickle.loads(pickle.dumps(read(VISITS)))
    (doubt,) = tables.doubts
    assert (doubt.table, doubt.column, doubt.flag) == ("t", "day", "--dates day-first")
    assert (in_april(tables), in_april(doubt.read())) == (7, 30)
    assert (tables.notes, tables.plain_notes, tables.flaws) == ([doubt.text], [], [])


def test_cells_pipes_and_tables_already_read_have_second_readings_too(read, tmp_path):
    header, *rows = (line.split(",") for line in VISITS.splitlines())
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[VISITS]).start()
    joined = read_tables(read(VISITS), pd.DataFrame({"x": [1]}))
    for tables in (table_from_cells("t", header, rows), read_tables(pipe), joined):
        assert in_april(tables.doubts[0].read()) == 30


def test_a_changed_file_is_not_passed_off_as_the_other_reading(read):
    (doubt,) = read(VISITS).doubts
    read(VISITS + "01/04/2024,5\n")
    with pytest.raises(InputError, match="has changed"):
        doubt.read()


def test_the_other_reading_of_a_header_keeps_the_column_names(read):
    tables = read("Al,30\nBo,25\n")
    assert tables.doubts[0].read()["t"].to_dict("list") == {"column_1": ["Bo"], "column_2": [25]}


def test_tables_describe_themselves(read):
    tables = read("k,x\nb,2\na,\nb,1.5\n")
    (schema,) = tables.schema()
    assert [(each.name, each.kind, each.missing) for each in schema.columns] == [
        ("k", "text", 0),
        ("x", "float", 1),
    ]
    assert (tables.distinct("t", "k"), tables.distinct("t", "x")) == (["b", "a"], [1.5, 2])
    assert tables.matching("t", "k", ["a", "z"]) == ["a"]
    assert (tables.span("t", "x"), len(tables.sample("t")), schema.rows) == ((1.5, 2), 3, 3)
