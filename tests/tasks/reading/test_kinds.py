"""Each kind of harm, beside the ordinary file that looks like it."""

import datetime as dt
import json

import pandas as pd
import pytest

from abs_agent.errors import InputError
from abs_tasks.sources.files import read_tables, records
from tests.tasks.reading.results import assert_flags_settle, values, workbook

NAMES = ["Ada", "Bo", "Cy", "Dee", "Eli", "Fay", "Gus", "Hal", "Ida"]
PEOPLE = "".join(f"{name},{name}ton,{17 * at + 3}\n" for at, name in enumerate(NAMES))
MAILS = "".join(f"{name},{name.lower()}@example.com,active\n" for name in NAMES)
MONTHS = "".join(f"{dt.date(2024, month, 1):%b},{month * 31 + 7}\n" for month in range(1, 11))
YEARS = "".join(f"{year},{year % 7 + 40}\n" for year in range(2015, 2021))
AREAS = {"England": 563, "Scotland": 54, "United Kingdom": 648, "Wales": 31}
PANEL = "".join(f"{name},20{year},{size * year}\n" for name, size in AREAS.items() for year in (21, 22, 23))

# Each file, with its number of rows as read and then under each doubt.
ROWS = {
    "unnamed last row that is the sum": ("truck,load\nA,120\nB,300\nC,80\n,500\n", 4, 3),
    "unnamed last row that is not": ("truck,load\nA,120\nB,300\nC,80\n,450\n", 4),
    "total in an unknown language": ("k,n,x\nTea,3,10.5\nRice,4,20.25\nSalt,6,7.5\nKopā,13,38.25\n", 4, 3),
    "company that equals the sum": ("firm,x\nBP,1213\nEni,2871\nTotal Energies,4084\n", 3, 2),
    "company that does not": ("firm,x\nBP,1213\nEni,2871\nTotal Energies,9084\n", 3),
    "named total": ("firm,x\nBP,1213\nEni,2871\nTotal spend,4084\n", 2),
    "rating called Average": ("rating,votes\nPoor,10\nAverage,12\nGood,14\n", 3),
    "total that is a rate": ("area,rate\nN,41.5\nS,47.25\nE,52.0\nTotal,46.1\n", 4, 3),
    "surgery called Total": (
        "patient,kind,cost\nP1,Partial,410\nP2,Total,980\nP3,Partial,395\nP4,Total,1020\n",
        4,
    ),
    "subtotals after groups": (
        "k,x\nAl,412\nBo,377\nTotal North,789\nCy,95\nDi,1204\nTotal South,1299\nTotal,2088\n",
        4,
    ),
    "bare subtotals after groups": (
        "k,x\nAl,412\nBo,377\nNorth,789\nCy,95\nDi,1204\nEd,61\nSouth,1360\n",
        7,
        5,
    ),
    "subtotals with an empty cell": (
        "k,shop,x\nN,Al,4121\nN,Bo,3770\nN Total,,7891\nS,Cy,953\nS,Di,1204\nS Total,,2157\n",
        4,
    ),
    "blank subtotals": ("k,x\nAl,41\nBo,37\n,78\nCy,9\nDi,12\n,21\n", 6, 4),
    "group of one": ("k,x\nAll sites,9102\nNorth,7891\nAl,4120\nBo,3771\nSouth,1211\nCy,1211\n", 6, 3),
    "whole among its parts, by year": ("area,year,people\n" + PANEL, 12, 9),
    "world over some countries": ("country,x\nChile,19\nIndia,1417\nPeru,34\nWorld,7951\n", 4, 3),
    "totals sorted apart": ("sex,town,n\nF,A,213\nF,B,87\nM,A,199\nM,B,95\nTotal,A,412\nTotal,B,182\n", 4),
    "balances": ("text,x\nBalance brought forward,90\nShop,-12\nPay,40\nBalance carried forward,118\n", 4, 2),
    "shoes called New Balance": ("brand,x\nAsics,12\nNew Balance,17\nPuma,8\n", 3),
    "record after a gap": (f"name,city,balance\nJo,Ely,5\n{PEOPLE}\nZorvath,Leeds,pending\n{PEOPLE}", 20),
    "words after a gap": ("k,x,y\nA,1,2\nB,3,9\n\nC,shut,unsold\nD,4,1\nE,8,6\n", 5, 2),
    "no header": (f"Zorvath,z@example.com,active\n{MAILS}", 10),
    "header over the same": (f"who,mail,standing\n{MAILS}", 9),
    "words alone": ("Zorvath,Leeds\nAda,York\nBo,Bath\n", 2, 3),
    "words under common names": ("Name,Town\nAda,York\nBo,Bath\n", 2),
    "title as wide as the table": (f"Client,Zorvath\nmonth,balance\n{MONTHS}", 10),
    "such a title in other words": (f"Mandant,Zorvath\nPeriode,Umsatz\n{MONTHS}", 11, 10),
    "first record with a word": (f"month,balance\nDec,pending\n{MONTHS}", 11),
    "first record with no date": ("date,item,x\nTBD,Rent,\n2024-01-02,Gas,4\n2024-01-03,Tea,9\n", 3),
    "details of a series": (f"Title,Output\nCDID,ABMI\nUnit,m\nRelease date,12-05-2024\n{YEARS}", 6),
    "questions under their codes": (
        "StartDate,Q1\nStart Date,Do you cycle?\n2024-01-02,Yes\n2024-01-03,No\n2024-01-05,No\n",
        3,
    ),
    "choices under their question": ("id,Which?,\n,Tea,Coffee\n11,Tea,\n12,,Coffee\n15,Tea,\n", 3),
    "name of an index": ("Year,2023,2023\nHalf,H1,H2\nArea,,\nN,1,7\nS,4,2\n", 3, 2),
    "a second table, perhaps": ("Fruit,Kg\nFig,3\nKiwi,4\n\nVeg,Crates\nLeek,5\nKale,8\n", 5, 2),
    "a union among its members": ("geo,x\nEuropean Union,447\nBelgium,11\nFrance,67\n", 3, 2),
    "hashtags": ("tag,other\n#cats,#pets\n#dogs,#pets\n#rain,#sky\n", 3),
    "last record that starts like a note": (
        "book,author,x\nEmma,Austen,4\nKim,Kipling,2\nNotes from Underground,Dostoevsky,\n",
        3,
    ),
    "last record with a long name": ("book,x\nEmma,4\nKim,2\nThe Old Man and the Sea,\n", 3, 2),
    "one column with commas": ("Address\n12 High St, Leeds\n4 Mill Lane, York\nThe Old Forge\n", 3),
    "one column with a note for a value": ("Comment\nFine\nNote: bring cash\nSource: a friend\n", 3, 2),
    "one column that ends in a gap": ('score\n4\n""\n5\n""\n', 4, 2),
    "lists in a cell": ("name,tags\nAl,a;b;c\nBo,d;e;f\nCy,g;h;i\n", 3),
}


@pytest.mark.parametrize("kind", ROWS)
def test_rows(read, tmp_path, kind):
    text, *sizes = ROWS[kind]
    tables = read(text)
    assert list(tables) == ["t"]
    assert [len(each["t"]) for each in [tables, *(doubt.read() for doubt in tables.doubts)]] == sizes
    assert_flags_settle(tmp_path / "t.csv")


def day(*parts):
    return dt.datetime(*parts)


# A column's name and cells, the values that they give (None: the same text), and the flags of their doubts.
VALUES = [
    ("Section", "2.1 2.10 3.4", None, []),
    ("Item", "4.8 4.9 4.10 4.11", None, []),
    ("Build", "3.9 3.10 3.11 3.8", None, []),
    ("Price", "2.5 3.10 4.75", [2.5, 3.1, 4.75], []),
    ("Well", "1E5 2E7 1234", None, []),
    ("Mass", "1e-05 2e+20", [1e-5, 2e20], []),
    ("Seat", "12L 14L", None, ["--numbers Seat"]),
    ("Volume", "1.5L 2L", [1.5, 2], []),
    ("Host", "10.100.200.101 172.116.200.254", None, []),
    ("People", "1.234.567 83.200.000", [1234567, 83200000], []),
    ("Ticks", "1,2 3 1,2,4 2", None, []),
    ("Cost", "1,50 2,75", [1.5, 2.75], []),
    ("Rate", "4.5_e 6.1 :_c 7.25*", [4.5, 6.1, None, 7.25], []),
    ("Fee", "25 nil 40", [25, None, 40], ["--zero Fee"]),
    ("Depth", "12.5 -999.0 14.0", [12.5, -999, 14], ["--missing -999"]),
    ("Branch", "20-11-45 16-04-28", None, []),
    ("Paid", "20-11-23 16-04-24", [day(2023, 11, 20), day(2024, 4, 16)], []),
    ("Taken", "23-01-05 23-01-19", [day(2023, 1, 5), day(2023, 1, 19)], ["--dates day-first"]),
    ("DOB", "14-Feb-51 02-Nov-01", [day(1951, 2, 14), day(2001, 11, 2)], []),
    (
        "Signed",
        "14/02/61 25/11/81",
        [day(2061, 2, 14), day(1981, 11, 25)],
        [f"--latest-year {dt.date.today().year}"],
    ),
]


@pytest.mark.parametrize(("name", "written", "expected", "flags"), VALUES, ids=[each[0] for each in VALUES])
def test_values(read, tmp_path, name, written, expected, flags):
    cells = [cell.replace("_", " ") for cell in written.split()]
    tables = read(f"{name},name\n" + "".join(f'"{cell}",n\n' for cell in cells))
    assert values(tables, name) == (expected or cells)
    assert [doubt.flag for doubt in tables.doubts] == flags
    assert_flags_settle(tmp_path / "t.csv")


def test_a_comma_that_may_be_a_list_only_casts_doubt_on_its_neighbours(read):
    tables = read('zones,kg\n"3,1",2.125\n2,1.480\n')
    assert values(tables, "kg") == [2.125, 1.48]
    assert values(tables.doubts[0].read(), "kg") == [2125, 1480]


@pytest.mark.parametrize("name", ["t.json", "t.xlsx", "t.parquet"])
def test_text_that_a_format_has_typed_stays_text(read, name):
    frame = pd.DataFrame({"room": ["101", "9"], "word": ["null", "N/A"], "n": [1, 2]})
    rows = [list(frame), *frame.to_numpy().tolist()]
    content = {
        "t.json": frame.to_json(orient="records"),
        "t.xlsx": workbook(t=rows),
        "t.parquet": frame.to_parquet(),
    }
    tables = read(content[name], name)
    assert tables["t"].equals(frame)
    assert values(tables.doubts[0].read(), "room") == [101, 9]


def test_codes_in_a_dataframe_are_not_doubted():
    assert not read_tables(
        pd.DataFrame({"a": ["4E10"], "b": ["10.100.200.101"], "c": ["+34 555 010"]})
    ).doubts


def test_merged_numbers_are_repeated_only_as_labels(read):
    def merge(book):
        for column in "ABD":
            book["t"].merge_cells(f"{column}2:{column}3")

    rows = [["Shop", "Week", "Item", "Fee"], ["Ely", 14, "Tea", 5], [None, None, "Jam", None]]
    frame = read(workbook(merge, t=rows), "t.xlsx")["t"]
    assert (frame["Week"].tolist(), frame["Fee"].sum()) == ([14, 14], 5)


@pytest.mark.parametrize(
    "text",
    [
        "Zorvath,Leeds\nAda,York\nBo,Bath\n",
        f"Zorvath,z@example.com,active\n{MAILS}",
        f"Client,Zorvath\nmonth,balance\n{MONTHS}",
        f"Mandant,Zorvath\nPeriode,Umsatz\n{MONTHS}",
        f"name,city,balance\n{PEOPLE}\nZorvath,Leeds,pending\n{PEOPLE}",
        f"Zorvath,Hull,pending\n{PEOPLE}",
        "Name,Ada,Zorvath,Bo\nTown,York,Hull,Ely\nAge,31,45,28\nPay,310,290,400\n",
    ],
    ids=range(7),
)
def test_no_record_gives_a_private_table_its_names(read, tmp_path, text):
    tables = read(text).for_private()
    for each in [tables, *(doubt.read() for doubt in tables.doubts)]:
        assert list(each["t"]) == list(tables["t"])
        assert "Zorvath" not in str([each.schema(), [decision.private_text for decision in each.decisions]])
    assert read_tables(tmp_path / "t.csv", **tables.origin.options) == tables


def test_tables_already_read_still_name_their_files(read, tmp_path):
    origin = read_tables(read("x\n1\n"), pd.DataFrame({"y": [1]})).origin
    assert (origin.files, origin.is_whole) == ((tmp_path / "t.csv",), False)


@pytest.mark.parametrize("as_lines", [True, False])
def test_json_read_in_blocks_is_json_read_whole(read, monkeypatch, as_lines):
    items = [
        {"n": at, "k": "é" * (at % 9), "parts": [{"x": 1.5}] * (at % 3)} | {f"late{at // 30}": "a"}
        for at in range(50)
    ]
    text = "\n".join(map(json.dumps, items)) if as_lines else json.dumps(items, indent=1)
    whole = read(text, "t.json")
    monkeypatch.setattr(records, "BLOCK", 200)
    monkeypatch.setattr(records, "_BATCH", 7)
    assert read(text, "t.json") == whole
    assert (len(whole["t"]), len(whole["t_parts"])) == (50, 49)
    with pytest.raises(InputError, match="not valid at line"):
        read(text[:-1], "t.json")
