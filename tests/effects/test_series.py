"""Daily series are not independent rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcausal as tc
from benches.validation.effects_dated import claims, placebo
from benches.validation.effects_placebo import false_findings
from tests.support import real_data


def river(rng, years=20):
    """Daily flows with a long memory, and a placebo that is given in half of the years."""
    dates = pd.date_range("2000-01-01", periods=365 * years)
    flow = np.exp(signal.lfilter([0.25], [1, -0.97], rng.normal(size=len(dates))))
    is_given = rng.permutation(years)[dates.year - 2000] % 2
    return pd.DataFrame({"flow": flow, "placebo": is_given}, dates)


def effect(table, **options):
    return tc.tail_effect("flow", "placebo", data=table, **options)


@pytest.mark.parametrize(
    ("options", "least", "most"),
    [({}, 0, 10), ({"time": False}, 0, 10), ({"clusters": False}, 30, 100)],
)
def test_a_placebo_is_seldom_found_unless_rows_are_taken_as_independent(options, least, most):
    rng = np.random.default_rng(0)
    found = [effect(river(rng), **options) for _ in range(100)]
    assert least <= sum(not each.low <= 0 <= each.high for each in found) <= most


@pytest.mark.parametrize("catchment", ["A273011002", "J421191001", "Y643401001"])
@pytest.mark.parametrize("options", [{}, {"time": False}], ids=["dated", "undated"])
def test_a_placebo_is_seldom_found_in_real_flows(catchment, options):
    assert false_findings(real_data(f"rain/{catchment}.csv"), 200, **options).max() <= 10


def test_the_result_says_what_it_took_as_independent():
    table = river(np.random.default_rng(1))
    dated, undated = effect(table), effect(table.reset_index(drop=True))
    assert (dated.units, dated.n_units, undated.units) == ("years", 20, "blocks")
    assert "20 years" in repr(dated)
    assert "come in runs" in repr(undated)
    assert "takes them as independent" in effect(table, method="causal-hill").notes[0]
    assert dated.effect == undated.effect
    assert effect(table.sample(frac=1, random_state=0)).high == pytest.approx(dated.high)
    assert effect(table.sort_values("flow"), time=False).units == "rows"


def test_too_few_years_give_blocks_in_time_order():
    table = river(np.random.default_rng(1), years=4)
    found = effect(table)
    assert found.units == "blocks"
    assert effect(table.sample(frac=1, random_state=0)).high == pytest.approx(found.high)


def test_rows_with_no_date_are_kept():
    table = river(np.random.default_rng(1))
    dates = table.index.where(np.arange(len(table)) > 9)
    found = effect(table.reset_index(drop=True), time=dates)
    assert (found.n, found.n_units) == (7300, 21)


@pytest.mark.parametrize("column", ["d", "x"])
def test_independent_rows_that_are_grouped_by_a_column_are_no_series(table, column):
    assert (
        tc.tail_effect("y", "d", "x", data=pd.DataFrame(table).sort_values(column)).units == "rows"
    )


def test_dated_claims_keep_a_narrow_interval_that_still_holds():
    found, widths = placebo("bad years", 5, 40)
    assert found[0].max() <= 10
    assert widths[0] < 1.15 < 1.4 < widths[1]


@pytest.mark.parametrize(
    ("kind", "units"),
    [("storms", "months"), ("rising use", "years"), ("before and after", "years")],
)
def test_claims_are_grouped_by_year_if_the_treatment_follows_the_calendar(kind, units):
    table = claims(kind, 10, np.random.default_rng(0))
    assert tc.tail_effect("y", "d", "x", data=table).units == units
    assert tc.dose_response("y", table["d"] + table["x"], data=table).units == units


def test_readings_with_a_step_are_grouped_by_year(table):
    days = np.datetime64("2001-01-01") + np.arange(len(table["y"]), dtype="timedelta64[D]")
    assert tc.tail_effect("y", "d", "x", data=table, time=days).units == "years"


def test_a_few_years_before_and_after_are_the_units_only_if_they_differ():
    assert placebo("before and after", 5, 40)[0][0].max() <= 15
    table = claims("independent", 5, np.random.default_rng(0))
    is_after = table["date"] >= np.datetime64("2003-07-01")
    assert tc.tail_effect("y", is_after, "x", data=table).units == "rows"
