import datetime
import gzip
import io
import sys

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import tailcausal as tc
from tailcausal.files._columns import FileNotice

DAYS = [datetime.date(2020, 1, day) for day in range(8, 20)]
CLAIMS = [1234.5, 80.25, None, -7.5, 1250000.75, 3.0, 41.5, 900.0, 12.25, 6.5, 77.0, 2.5]
CLEAN = pl.DataFrame({"date": DAYS, "Schäden": CLAIMS, "lawyer": ["Yes", "No", "No"] * 4})


def written(separator=",", day=str, number=repr, gap="", word=lambda row, word: word):
    rows = [
        [day(when), gap if claim is None else number(claim), word(row, lawyer)]
        for row, (when, claim, lawyer) in enumerate(CLEAN.rows())
    ]
    return "".join(separator.join(row) + "\n" for row in [CLEAN.columns, *rows])


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


TEXT = written()
HEADER, BODY = TEXT.split("\n", 1)
FORMS = {
    "clean": TEXT,
    "tabs": written("\t"),
    "spaces after separators": written(", "),
    "decimal commas and euros": written(";", number=lambda value: german(value) + " €"),
    "dollars": written(number=lambda value: f'"{"-" * (value < 0)}${abs(value):,.2f}"'),
    "accounting": written(number=lambda value: f"({-value})" if value < 0 else f"{value} "),
    "swiss": written(";", number=lambda value: f"CHF {value:,.2f}".replace(",", "'")),
    "french": written(";", number=lambda value: german(value).replace(".", "\u202f")),
    "units": written(number=lambda value: f"{value} mm"),
    "exponents": written(number=lambda value: f"{value:.10E}"),
    "byte order mark": "\ufeff" + TEXT,
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "old mac line ends": TEXT.replace("\n", "\r"),
    "utf-16": written("\t").encode("utf-16"),
    "cp1252": written(";", number=lambda value: german(value) + " €").encode("cp1252"),
    "gzip": gzip.compress(TEXT.encode()),
    "title": "Claims report\n\n" + TEXT,
    "disclaimer": 'Figures are provisional, unaudited, and may change, they say "often".\n' + TEXT,
    "padded title": "Report;;\n;;\n" + written(";"),
    "metadata": "Exported,2024-01-31\nRows,12\n" + TEXT,
    "comments": f'# by "us, here, now\n#v2\n{HEADER}\n# note\n{BODY}',
    "commented header": "# " + TEXT,
    "declared separator": "sep=|\n" + written("|"),
    "group names above": "When,Facts,\n" + TEXT,
    "units below": f"{HEADER}\n,EUR,\n{BODY}",
    "dashes for units": f"{HEADER}\n,-,\n{BODY}",
    "markdown fence": f"```csv\n{TEXT}```\n",
    "full stop and full width": written(
        word=lambda row, word: {0: "Yes.", 3: "\uff39es"}.get(row, word)
    ),
    "empty rows": f"{HEADER}\n\n{BODY[:22]},,\n   \n{BODY[22:]},,\n\n",
    "empty columns": "".join(f",{line},\n" for line in TEXT.splitlines()),
    "spaced names": TEXT.replace("date,Schäden", " date , Schäden "),
    "mixed case": written(word=lambda row, word: {0: "yes ", 3: "YES"}.get(row, word)),
    **{f"missing as {gap}": written(gap=gap) for gap in ["NA", "NaN", "n/a", "#N/A", "-", "NULL"]},
    **{
        f"dates as {form}": written(";", day=lambda when, form=form: when.strftime(form))
        for form in [
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d %b %Y",
            "%d-%b-%y",
            "%B %d, %Y",
            "%Y%m%d",
            "%F 00:00:00",
            "%FT00:00:00+01:00",
            "%m/%d/%Y 12:00 AM",
        ]
    },
    "day numbers": written(day=lambda when: str((when - datetime.date(1899, 12, 30)).days)),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tc.read_table(path, **options)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, form):
    assert_frame_equal(read(FORMS[form]), CLEAN)
    wanted = CLEAN.select(pl.col("Schäden").alias("SCHÄDEN"))
    assert_frame_equal(read(FORMS[form], columns=["SCHÄDEN"]), wanted)


def test_an_amount_to_date_is_no_date(read):
    assert read("paid_to_date\n4000\n45000\n")["paid_to_date"].to_list() == [4000, 45000]


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert_frame_equal(tc.read_table("-"), CLEAN)


def test_parquet_is_read(read):
    CLEAN.write_parquet(content := io.BytesIO())
    assert_frame_equal(read(content.getvalue()), CLEAN)


def workbook(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 1, row)
    return content.getvalue()


def test_a_workbook_with_a_cover_and_a_title_is_read(read):
    content = workbook(cover=[["Notes"]], claims=[["Report"], [], CLEAN.columns, *CLEAN.rows()])
    assert_frame_equal(read(content), CLEAN)


def test_a_workbook_keeps_every_digit(read):
    values = [1.234567890123e-11, 2.5, 1 / 7]
    np.testing.assert_allclose(read(workbook(a=[["x"], *zip(values)]))["x"], values, rtol=1e-15)


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("Price,Close,High\nTicker,AAPL,AAPL\nDate,,\n", ["Date", "Close", "High"]),
        ("Price,Close,Close\nTicker,AAPL,MSFT\nDate,,\n", ["Date", "AAPL", "MSFT"]),
        (",a,b\n", ["column_1", "a", "b"]),
        ("day,31,29\n", ["day", "31", "29"]),
    ],
)
def test_unusual_headers_give_usable_names(read, head, names):
    table = read(head + "".join(f"{day},1.5,2.5\n" for day in DAYS))
    assert (table.columns, table.height) == (names, len(DAYS))


def test_stacked_names_are_joined_where_no_row_tells_them_apart(read):
    head = "Price,Close,Close,High,High\nTicker,A,B,A,B\nDate,,,,\n"
    table = read(head + "".join(f"{day},1,2,3,4\n" for day in DAYS))
    assert table.columns == ["Date", "Close A", "Close B", "High A", "High B"]


def test_station_numbers_are_names(read):
    assert read("31,29,30\n" + "913,2.5,4\n" * 5).columns == ["31", "29", "30"]


@pytest.mark.parametrize("late", ["1234.56", '"1,234.56"'])
def test_a_type_is_not_fixed_by_the_first_rows(read, late):
    assert read("a,b\n" + "1,7\n" * 60_000 + f"2,{late}\n")["b"][-1] == 1234.56


def test_a_late_accent_in_a_windows_file_is_read(read):
    content = "a,town\n" + "1,Bern\n" * 60_000 + "2,Zürich\n"
    assert read(content.encode("cp1252"))["town"][-1] == "Zürich"


def test_codes_and_categories_stay_text(read):
    table = read("policy,cover,x\n007,None,1\n7,full,2\n")
    assert table.rows() == [("007", "None", 1), ("7", "full", 2)]


def test_a_few_amounts_are_numbers_but_bands_are_text(read):
    table = read("limit;age\n500 €;1 year\n1.000,50 €;2 years\n500 €;3+ years\n")
    assert table.rows() == [(500, "1 year"), (1000.5, "2 years"), (500, "3+ years")]


def test_true_and_false_are_booleans(read):
    assert read("x,b\n1,TRUE\n2,\n3,false\n")["b"].to_list() == [True, None, False]


def test_steps_at_which_nothing_was_measured_keep_their_place(read):
    assert read("x,y\n1.5,\n,\n,2.5\n3,4\n").height == 4


@pytest.mark.parametrize(
    ("content", "notice", "rows"),
    [
        ("x,y\n1,2\n\n3,4\n", "empty rows were left out .1, the first at line 3", [(1, 2), (3, 4)]),
        (
            "x,y\n1,\n \n,\n,4\n",
            "left out .1, the first at line 3",
            [(1, None), (None, None), (None, 4)],
        ),
        ("g\na b\na b\na\u00a0b\n", "case or spacing", [("a b",)] * 3),
        ("x,g\n1,ab\n2,ab\n3,AB\n", "'AB' differ", [(1, "ab"), (2, "ab"), (3, "ab")]),
    ],
)
def test_what_is_dropped_or_merged_is_announced(read, content, notice, rows):
    with pytest.warns(FileNotice, match=notice):
        assert read(content).rows() == rows


NUMBERS = "".join(f"a,{value}\n" for value in range(101, 107))


@pytest.mark.parametrize(
    ("content", "message", "option", "last"),
    [
        ('g,x\na,5\nb,"1,234"\n', "line 3, column 'x'.*decimal=", {"decimal": "."}, 1234),
        ("g;x\na;5\nb;1.234\n", "line 3, column 'x'.*decimal=", {"decimal": ","}, 1234),
        (
            "g,x\na,03/04/2020\nb,05/04/2020\n",
            "line 2, column 'x'.*date_order=",
            {"date_order": "dmy"},
            datetime.date(2020, 4, 5),
        ),
        (
            f"g,x\na,approx. 50\n{NUMBERS}",
            "line 2, column 'x': 'approx. 50'",
            {"missing": ["approx. 50"]},
            106,
        ),
        (
            f'g,x\n# note\n"two\nlines",1\n{NUMBERS}b,3+\n',
            "line 11, column 'x'",
            {"text": ["x"]},
            "3+",
        ),
        (f"g,x\n{NUMBERS}b,-9999.0\n", "line 8, column 'x': -9999", {"missing": ["-9999"]}, None),
        (f"g,x\n{NUMBERS}b,-9999\n", "missing=", {"missing": []}, -9999),
        (f"g,x\n{NUMBERS}Total,1\n\n", "line 8 looks like a row of totals", {"footer": 1}, 106),
        (f"g,x\n{NUMBERS},621\n", "footer=", {"footer": 0}, 621),
        ("1.5,2\n3.5,4\n", "line 1 looks like data", {"header_line": 0}, 4),
        ("31,29\n3,4\n5,6\n", "header_line=1", {"header_line": 1}, 6),
        ("x\n1,5\n2,5\n", "separator=", {"separator": ";"}, 2.5),
        (workbook(a=[["g", "x"], [1, 2]], b=[["g", "x"], [3, 4]]), "sheet=", {"sheet": "b"}, 4),
    ],
    ids=lambda value: None if isinstance(value, str) and "\n" not in value else "",
)
def test_an_ambiguous_file_names_the_place_and_the_option_that_settles_it(
    read, content, message, option, last
):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **option).row(-1)[-1] == last


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (f"g,x\n{NUMBERS}b,1,234\n", "line 8 has more fields"),
        (f"g,x\n{NUMBERS * 100}b,1,234\n", "line 602 has more fields"),
        ("g;x\na;1.5\nb;2,5\n", "line 3.*another decimal mark"),
        ("g,x\na,$1\nb,$2\nc,€3\n", "line 4.*another unit"),
        ("g,x\na,13/01/2020\nb,01/13/2020\n", "line 3.*another order"),
        ("g,x\na,2020-02-28\nb,2020-02-29\nc,2020-02-30\n", "line 4.*not a date"),
        ("x,x\n1,2\n", "2 columns are named 'x'"),
        ("g,y\na,1\n", "no column 'x'"),
        (FORMS["gzip"][:40], "cannot read"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\3\4 and no more", "cannot be read"),
    ],
    ids=lambda value: None if isinstance(value, str) and "\n" not in value else "",
)
def test_a_broken_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(tc.TailCausalError, match=message):
        read(content, columns=["x"])


def test_an_absent_file_is_refused(tmp_path):
    with pytest.raises(tc.TailCausalError, match="No such file"):
        tc.read_table(tmp_path / "absent.csv")
