import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailcausal as tc
from tailcausal._input import Inputs, Labels, Numbers, read_rows, table

GAPPY = [1.0, np.nan, 3.0]


@pytest.mark.parametrize(
    "column",
    [
        [1, None, 3],
        (Decimal(1), pd.NA, 3),
        np.ma.masked_equal([1, -9999, 3], -9999),
        np.array(GAPPY, ">f4"),
        np.array([GAPPY]).T,
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series([1, None, 3], dtype="float64[pyarrow]"),
        pd.Series([1, pd.NA, 3], dtype=object),
        pd.array([1, None, 3]),
        pd.Index(GAPPY),
        pl.Series([1, None, 3]),
        pl.Series([Decimal(1), None, Decimal(3)]),
        pl.Series([1.0, None, 3.0], dtype=pl.Float32),
        pa.array([1, None, 3]),
        pa.chunked_array([[1.0], [None, 3.0]]),
    ],
)
def test_every_kind_of_missing_number_becomes_nan(column):
    read = Inputs().numbers(column, "x")
    np.testing.assert_array_equal(read.values, GAPPY)
    assert read.missing == 1


@pytest.mark.parametrize(
    "wrap", [np.asarray, pl.Series, pa.array, lambda x: pd.Series(x, copy=False)]
)
def test_contiguous_float64_is_not_copied(wrap):
    values = np.arange(1000.0)
    assert np.shares_memory(Inputs().numbers(wrap(values), "x").values, values)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["1", "approx. 50"], "'approx. 50' at position 1"),
        (pl.Series("claim", ["a"]), "x 'claim' must hold numbers"),
        ([1.0, np.inf], "infinity .first at position 1"),
        ([1j], "complex"),
        ([10**400], "too large"),
        (pd.date_range("2020", periods=2), "dates"),
        (np.ones((2, 2)), "one column"),
        ([[1], [1, 2]], "regular"),
        (3.0, "column of values"),
        ("rain", "no data="),
    ],
)
def test_what_is_not_a_column_of_numbers_is_refused_with_the_cause(column, message):
    with pytest.raises(tc.TailCausalError, match=message):
        Inputs().numbers(column, "x")


@pytest.mark.parametrize(
    ("second", "message"),
    [([1.0, 2.0, 3.0], "2 rows but y has 3"), (pd.Series([1.0, 2.0], [1, 0]), "different indexes")],
)
def test_columns_that_may_not_pair_up_are_refused(second, message):
    inputs = Inputs()
    inputs.numbers(pd.Series([1.0, 2.0]), "x")
    with pytest.raises(ValueError, match=message):
        inputs.numbers(second, "y")


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'rain_mm'"):
        Inputs({"rain_mm": [1], "flow": [1]}).numbers("Rain", "x")


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        lambda cells: [np.nan if cell is None else cell for cell in cells],
        lambda cells: np.array([cell or "" for cell in cells]),
        pd.Series,
        lambda cells: pd.Categorical(cells, ["unused", "b", "a"]),
        pl.Series,
        lambda cells: pl.Series(cells, dtype=pl.Categorical),
        lambda cells: pl.Series(cells, dtype=pl.Enum(["unused", "b", "a"])),
        pa.array,
        lambda cells: pa.array(cells).dictionary_encode(),
    ],
)
def test_categories_get_the_same_codes_from_every_library(wrap):
    read = Inputs().labels(wrap(["b", None, "a", "b"]), "arm")
    assert (read.codes.tolist(), read.levels) == ([1, -1, 0, 1], ("a", "b"))


def test_too_many_levels_are_refused():
    with pytest.raises(ValueError, match="limit of 1,000"):
        Inputs().labels(np.arange(1001), "arm")


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_covariates_are_numbers_or_categories_by_their_type(frame):
    data = frame({"age": [30, 40, 50], "area": ["n", "s", "n"]})
    for read in (Inputs(data).variables(["age", "area"], "c"), Inputs().variables(data, "c")):
        assert [(type(item), item.name) for item in read] == [(Numbers, "age"), (Labels, "area")]


def test_a_covariate_of_numbers_with_one_word_is_not_taken_for_categories():
    with pytest.raises(TypeError, match="unknown"):
        Inputs().variables(pd.Series([30, "unknown", 50]), "covariates")


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("day", [lambda i: f"2020-01-0{i}", lambda i: datetime.date(2020, 1, i)])
def test_a_table_leaves_its_dates_out(frame, day):
    read = table(frame({"a": [1.5, 2.0], "when": [day(1), day(2)], "b": [0.5, 1.0]}))
    assert read.names == ("a", "b")
    assert read.dates.astype("datetime64[D]").astype(str).tolist() == ["2020-01-01", "2020-01-02"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(60)),
        ("left", np.delete(np.arange(70), np.arange(0, 70, 7))[::-1]),
        ("season", np.repeat(np.arange(1990, 2010), 3)),
        ("Year", np.tile([2001, 1999, 2000], 20)),
        ("Unnamed: 0", np.random.default_rng(0).permutation(60)),
    ],
)
def test_a_counter_is_refused_by_name(name, values):
    with pytest.raises(ValueError, match=f"'{name}' counts rows or years"):
        table({"a": np.linspace(0, 1, 60), name: values})


def test_sorted_counts_and_shuffled_ranks_are_not_counters():
    rng = np.random.default_rng(0)
    columns = {"claims": np.sort(rng.poisson(3, 60)), "rank": rng.permutation(60) + 1}
    assert table(columns).names == ("claims", "rank")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_rows_are_matched_by_name_and_returned_in_kind(frame):
    given = frame({"b": [2.0, None], "note": ["x", "y"], "a": [1, 3]})
    rows = read_rows(given, ("a", "b"))
    np.testing.assert_array_equal(rows.values, [[1, 2], [3, np.nan]])
    assert type(rows.wrap(rows.values)) is type(given)
    with pytest.raises(ValueError, match="no column 'c'"):
        read_rows(given, ("a", "c"))


def test_dates_are_not_taken_for_categories():
    days = np.datetime64("2020-01-01") + np.arange(5, dtype="timedelta64[D]")
    with pytest.raises(TypeError, match="'day' holds dates"):
        Inputs({"day": days}).variables(["day"], "covariates")


@pytest.mark.parametrize("library", [pd, pl])
def test_columns_become_the_rows_of_a_matrix(library):
    cells = np.random.default_rng(0).random((4999, 3))
    frame = library.DataFrame({"b": cells[:, 1], "a": cells[:, 0], "c": cells[:, 2]})
    assert np.array_equal(read_rows(frame, ["a", "b", "c"]).values, cells)


def test_a_series_must_share_the_index_of_a_frame_of_covariates():
    inputs, frame = Inputs(), pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    inputs.numbers(frame["a"][::-1], "x")
    with pytest.raises(ValueError, match="different indexes"):
        inputs.variables(frame, "covariates")


def test_offsets_from_utc_are_taken_off_the_times_of_a_day():
    times = ["2020-01-01T10:00+02:00", "2020-01-01 09:00:00.5Z", "2020-01-01T05:00-0530", None]
    expected = ["2020-01-01T08:00", "2020-01-01T09:00:00.5", "2020-01-01T10:30", "NaT"]
    np.testing.assert_array_equal(Inputs().dates(times), np.array(expected, "datetime64[us]"))


def test_day_numbers_named_as_a_date_show_that_the_newest_row_is_first():
    falling = np.arange(44_000.0, 43_990.0, -1)
    assert Inputs({"paid_to_date": falling}).dates(lags=True) is None
    with pytest.raises(ValueError, match="newest row first"):
        Inputs({"loss_date": falling}).dates(lags=True)


def test_a_float32_matrix_is_read_as_its_float64_copy():
    rows = np.random.default_rng(0).pareto(2, (500, 3)).astype(np.float32)
    np.testing.assert_array_equal(table(rows).columns, rows.T.astype(float))
