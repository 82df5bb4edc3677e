"""Public collections of messy files; see docs/reading-files.md for their credits."""

import csv
import json

from abs_agent.errors import InputError
from abs_tasks.sources.files import read_tables, table_from_cells

POLLOCK_MISSES = {
    "2004-2016.csv": 'the clean version empties the cells that say "missing"',
    "20170320-ePC_Data-Travel-Stationery.csv": "the clean version joins two tables",
    "O18_air.csv": "the clean version has a typing error",
    "mos-oct-dec-2014.csv": "the clean version joins two tables",
    "nati-clin-audi-bowe-canc-2017-tran-main-fiel-list.csv": "the clean version takes a title for the header",
    "permanent_secretary_and_director_general_expenses_and_hospitality_april_to_june_2012.csv": "many tables",
    "scottish_law_commission-2011-03-31-organogram-junior.csv": "refused: a header and no rows",
}
# These hold control characters, left by an earlier wrong decoding. The clean ones have punctuation.
POLLOCK_RETYPED = [
    "Copy_of_2016-17_Q3_Final_V2.csv",
    "HMRC_spending_over_25000_for_September_2018.csv",
    "Wine_Cellar_Consumption_dataset_14-15.csv",
    "ministers-overseas-travel-jan-mar-2013.csv",
]
PUNCTUATION = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def cells(frame):
    return frame.fillna("").to_numpy().tolist()


def records(rows):
    """Rows without blank ones or padding, on which the clean versions are not consistent."""
    tidy = [[" ".join(cell.split()) for cell in row] for row in rows]
    for row in tidy:
        while row and not row[-1]:
            row.pop()
    return [row for row in tidy if row]


def pollock_records(folder, name):
    """What was read, with cells as written and totals kept, and what the clean version holds."""
    with (folder / "clean" / name).open(encoding="utf-8-sig", newline="") as file:
        clean = list(csv.reader(file))
    parameters = folder / "parameters" / f"{name}_parameters.json"
    has_header = int(json.loads(parameters.read_text("utf-8"))["header_lines"]) > 0 or clean[0][0] in (
        "col_0",
        "col_1",
    )
    tables = read_tables(folder / "csv" / name, text="*", keep_rows=True)
    return records(cells(*tables.values())), records(clean[has_header:])


def test_csv_spectrum_files_match(shared, read):
    folder = shared / "data/messy/csv-spectrum"
    paths = sorted((folder / "csvs").iterdir())
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_text("utf-8"))
        content = path.read_bytes()
        if path.stem.endswith("crlf") and b"\r" not in content:
            # Git stored these with LF, while their expected records still hold CRLF.
            content = content.replace(b"\n", b"\r\n")
        assert read(content, text="*")["t"].fillna("").to_dict("records") == expected, path.name


def test_messytables_files_load_or_say_why_not(shared):
    refused = {}
    for path in (shared / "data/messy/messytables").iterdir():
        try:
            assert all(len(frame) for frame in read_tables(path).values())
        except InputError as error:
            refused[path.name] = str(error)
    assert sorted(refused) == ["libreoffice.xlsx", "unicode_sheet_name.xls", "utf8bom.csv"]
    assert all("rows of data" in reason for reason in refused.values())


def test_pollock_files_give_the_clean_records(shared):
    folder = shared / "data/messy/pollock"
    names = sorted(path.name for path in (folder / "csv").iterdir())
    assert len(names) == 88
    misses = []
    for name in names:
        try:
            read, clean = pollock_records(folder, name)
        except InputError:
            read, clean = None, []
        if name in POLLOCK_RETYPED:
            read = [[cell.translate(PUNCTUATION) for cell in row] for row in read]
        if read != clean:
            misses.append(name)
    assert misses == sorted(POLLOCK_MISSES)


def test_every_tablebench_table_loads(shared):
    lines = (shared / "data/tablebench/TableBench.jsonl").read_text("utf-8").splitlines()
    assert len(lines) == 886
    for table in {str(table := json.loads(line)["table"]): table for line in lines}.values():
        frame = table_from_cells("table", table["columns"], table["data"])["table"]
        assert len(frame) > 0
        assert frame.shape[1] >= len(table["columns"])
        assert frame.columns.is_unique
