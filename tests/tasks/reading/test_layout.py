import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.sources.files import delimited, read_tables, table_from_cells
from tests.tasks.reading.results import doubts, kinds, values

HEADER = "Item,Units,Amount\n"
BODY = "Tea,3,10.5\nRice,4,20.25\nSalt,6,7.5\n"
RECORDS = [["Tea", 3, 10.5], ["Rice", 4, 20.25], ["Salt", 6, 7.5]]


@pytest.mark.parametrize(
    "above",
    [
        "",
        "\n\nSales report\n\n",
        "Sales report,,\n,,\n",
        "Sales, by item\n",
        "Exported:,2024-01-05\nBy:,Sam\n",
        "Account,12345\nPeriod,2024\nCurrency,EUR\n\n",
        "# Source: till, back office, web\n",
        "sep=,\n",
        "Sales\n=====\n",
    ],
)
@pytest.mark.parametrize(
    "below",
    [
        "",
        "Total,13,38.25\n",
        "---,---,---\nGRAND TOTAL:,,38.25\nAverage,4.33,12.75\nPrices include tax\n",
        "\nSource: till\n* provisional, unaudited\n",
        "\nGenerated:,2024-01-05\n",
        "(3 rows)\n",
        "```\n",
    ],
)
def test_only_records_are_left(read, above, below):
    tables = read(above + HEADER + BODY + below)
    assert list(tables) == ["t"]
    assert list(tables["t"]) == ["Item", "Units", "Amount"]
    assert tables["t"].to_numpy().tolist() == RECORDS
    assert doubts(tables) == []
    assert bool(tables.notes) == bool(below or above not in ("", "sep=,\n"))


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (
            ",Q1,,Q2,\nArea,Units,Cost,Units,Cost\nN,1,2,3,5\n",
            ["Area", "Q1 Units", "Q1 Cost", "Q2 Units", "Q2 Cost"],
            1,
        ),
        (
            "Area,Sales,,Cost,\n,2022,2023,2022,2023\nN,1,7,3,5\n",
            ["Area", "Sales 2022", "Sales 2023", "Cost 2022", "Cost 2023"],
            1,
        ),
        ("Area,Mass,Cost\n,kg,EUR\nN,1,2\nS,3,4\n", ["Area", "Mass kg", "Cost EUR"], 2),
        ("Area,2023\nN,15\nS,17\n", ["Area", "2023"], 2),
        ("Area,2024-01-01,2024-02-01\nN,15,3\n", ["Area", "2024-01-01", "2024-02-01"], 1),
        ("Area,1,2,3\nN,15,3,9\n", ["Area", "1", "2", "3"], 1),
        (",a,b\n0,x,y\n1,z,w\n", ["column_1", "a", "b"], 2),
        ("a,a,a_2,\n1,2,3,\n", ["a", "a_3", "a_2"], 1),
        ("Name,Score\nAl,absent\nBo,4\nCy,5\nDi,6\n", ["Name", "Score", "Score (text)"], 4),
        ("Name,City,Note\nAl,,\nBo,Rome,x\nCy,,\n", ["Name", "City", "Note"], 3),
        ("1.5,2\n3.5,4\n", ["column_1", "column_2"], 2),
        ("Betrag\n1,5\n2,25\n", ["Betrag"], 2),
        ('a, b\n1, "x, y"\n2, z\n', ["a", "b"], 2),
    ],
)
def test_headers(read, text, names, rows):
    frame = read(text)["t"]
    assert (list(frame), len(frame)) == (names, rows)


def test_spaces_separate_cells_only_when_asked(read):
    assert "--delimiter space" in read("k x\na   1\nbc  2\n").notes[0]
    assert values(read("k x\na   1\nbc  2\n", delimiter="space"), "x") == [1, 2]


def test_header_options_override(read):
    assert doubts(read("Al,30\nBo,25\n")) == [("header", None)]
    assert len(read("Al,30\nBo,25\n", header_rows=1)["t"]) == 1
    assert len(read("a,b\nc,d\n", header_rows=0)["t"]) == 2
    assert list(read("a,b\nc,d\ne,f\n", header_rows=2)["t"]) == ["a c", "b d"]
    assert list(read("a,b\nc,d\ne,f\n", skip_rows=1)["t"]) == ["c", "d"]


@given(
    st.lists(st.lists(st.integers(1, 10**6), min_size=1, max_size=4), min_size=2, max_size=5), st.booleans()
)
def test_subtotals_never_reach_a_sum(groups, named):
    rows = []
    for number, group in enumerate(groups):
        rows += [[f"G{number}", amount] for amount in group]
        rows.append([f"G{number} Total" if named else "Subtotal", sum(group)])
    rows.append(["Grand total", sum(map(sum, groups))])
    tables = table_from_cells("t", ["group", "amount"], rows)
    assert tables["t"]["amount"].sum() == rows[-1][1] or doubts(tables)
    assert named or not doubts(tables)


@pytest.mark.parametrize(
    ("rows", "kept", "is_doubtful"),
    [
        ("Total,600\nA,100\nB,200\nC,300\n", ["A", "B", "C"], False),
        ("A,110\nTotal,45\nB,207\nTotal,362\n", ["A", "Total", "B"], False),
        ("A,110\nB,207\nTotal Care,45\n", ["A", "B", "Total Care"], False),
        ("A,1\nB,2\nAll Saints,3\n", ["A", "B", "All Saints"], False),
        ("A,1\nB,2\nC,3\n", ["A", "B", "C"], False),
        ("Total,2\nPartial,9\nTotal,3\nAnnular,7\n", ["Total", "Partial", "Total", "Annular"], False),
        ("A,110\nB,207\nTotal,999\n", ["A", "B", "Total"], True),
        ("A,110\nB,207\nTotal spend,999\n", ["A", "B", "Total spend"], True),
        ("東京,110\n大阪,207\n合計,317\n", ["東京", "大阪"], False),
    ],
)
def test_arithmetic_decides_what_is_a_total(read, rows, kept, is_doubtful):
    tables = read("k,x\n" + rows)
    assert values(tables, "k") == kept
    assert bool(doubts(tables)) == is_doubtful


def test_a_total_in_a_column_of_dates_leaves_it_dates(read):
    tables = read("day,x\n2024-01-01,5\n2024-01-02,6\nTotal,11\n")
    assert tables["t"]["day"].dt.day.tolist() == [1, 2]


def test_row_options_override(read):
    text = "k,x\nA,110\n\nB,207\nTotal spend,999\n"
    assert len(read(text, totals="drop")["t"]) == 2
    assert doubts(read(text, totals="keep")) == []
    assert len(read(text, keep_rows=True)["t"]) == 4


def test_pages_of_one_report_are_one_table(read):
    tables = read("".join(f"Sales report\n{HEADER}{BODY}Page {page}\n\n" for page in (1, 2)))
    assert list(tables) == ["t"]
    assert tables["t"].to_numpy().tolist() == RECORDS * 2
    assert "repeated-header" in kinds(tables)


@pytest.mark.parametrize("second", ["Staff,Hours\nAl,7\nBo,8\n", f"Returns\n{HEADER}Tea,1,3\nRice,2,9\n"])
def test_stacked_tables_are_told_apart(read, second):
    tables = read(f"Sales\n{HEADER}{BODY}\n{second}")
    assert tables["t"].to_numpy().tolist() == RECORDS
    assert len(tables["t_2"]) == 2


def test_a_row_longer_than_the_header_is_kept_and_doubted(read):
    tables = read(HEADER + BODY + "Oil, olive,2,9.5\nEggs,1\n")
    assert len(tables["t"]) == 5
    assert ("ragged", None) in doubts(tables)


def test_rows_swallowed_by_stray_quotes_are_doubted(read):
    text = 'k,x\n"Tea,1\nRice,2\nPipe 5",3\nSalt,4\n'
    assert doubts(read(text)) == [("dialect", None)]
    assert read(text, quote="none")["t"]["x"].sum() == 10


CELLS = st.sampled_from(["", "7", "2.5", "tea", '"a,b"', '"two\nlines"', '"say ""hi"""', "é"])


@given(st.lists(st.lists(CELLS, max_size=4), min_size=3, max_size=12), st.sampled_from(["\n", "\r\n"]))
def test_large_and_small_files_split_alike(tmp_path_factory, rows, ending):
    path = tmp_path_factory.mktemp("split") / "t.csv"
    lines = ["\ufeffTitle", "a,b,c", *["1,2,3"] * 5, *map(",".join, rows), ""]
    path.write_bytes(ending.join(lines).encode())
    options = {"delimiter": ",", "quote": '"', "text": "*", "keep_rows": True}
    small = read_tables(path, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "SMALL_FILE_BYTES", 40)
        assert read_tables(path, **options) == small


def test_a_long_file_is_judged_by_all_its_rows(read):
    rows = "".join(
        f"{number},shop,{number % 90}.5\n" + "1,short\n" * (number % 400 == 0) for number in range(60_000)
    )
    total = sum(number % 90 + 0.5 for number in range(60_000)) + 1
    tables = read(f"Title\nid,place,x\n{rows}007,Crème brûlée café,1\nTotal,,{total}\n".encode("cp1252"))
    assert tables["t"].iloc[-1].tolist() == ["007", "Crème brûlée café", 1]
    assert values(tables, "place")[:3] == ["shop", "short", "shop"]
    assert tables["t"]["x"].sum() == total
