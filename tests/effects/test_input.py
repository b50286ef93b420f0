"""Safe defaults, and refusals that say what to do."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import tailcausal as tc
from tests.support import real_data


def effect(table, covariates="x", **options):
    return tc.tail_effect("y", "d", covariates, data=table, **options)


@pytest.mark.parametrize(
    "levels", [(1, 2), (False, True), ("No", "Yes"), ("control", "treated"), ("before", "after")]
)
@pytest.mark.parametrize("container", [np.asarray, list, pd.Categorical, pl.Series])
def test_any_obvious_coding_gives_the_zero_one_result_and_is_stated(table, levels, container):
    found = effect(table | {"d": container(np.array(levels)[table["d"]].tolist())})
    assert (found.control, found.treated) == levels
    assert found.effect == pytest.approx(effect(table).effect)
    assert f"{levels[1]!r} in place of {levels[0]!r}" in repr(found)


def test_levels_that_are_not_obvious_are_asked_for(table):
    drugs = table | {"d": np.array(["old", "new"])[table["d"]]}
    with pytest.raises(tc.TailCausalError, match=r"'new' and 'old'. Say which"):
        effect(drugs)
    assert effect(drugs, treated="new").effect == pytest.approx(effect(table).effect)
    with pytest.raises(tc.TailCausalError, match="treated is 'newer'"):
        effect(drugs, treated="newer")


def test_a_stray_spelling_is_a_third_arm_that_need_not_be_fitted(table):
    answers = np.array(["No", "Yes"], object)[table["d"]]
    answers[:2] = "yes "
    with pytest.raises(tc.TailCausalError, match="'No', 'Yes' and 'yes '"):
        effect(table | {"d": answers})
    found = effect(table | {"d": answers}, treated="Yes", control="No")
    assert found.effect == pytest.approx(effect(table).effect, rel=0.02)


def test_any_pair_of_several_arms_can_be_compared(table):
    table["d"] = table["d"] * (1 + (table["z"] > 0))
    first = effect(table, treated=1, control=0)
    steps = first.effect + first.between(2, 1).effect
    assert steps == pytest.approx(effect(table, treated=2, control=0).effect)


def test_gaps_cost_their_rows_and_are_counted_by_column(table):
    whole = effect({name: column[30:] for name, column in table.items()})
    table["d"] = table["d"].astype(float)
    table["y"][:10], table["x"][5:25], table["d"][25:30] = np.nan, np.nan, np.nan
    found = effect(table)
    assert (found.n, found.dropped) == (2970, {"y": 10, "d": 5, "x": 20})
    assert (found.effect, found.low) == (whole.effect, whole.low)
    assert "20 in x" in found.notes[0]


def test_the_empty_cells_of_a_category_are_a_level(table):
    blank = pd.Series(table["kind"]).where(table["kind"] != "c")
    found = effect(table | {"kind": blank}, ["x", "kind"])
    assert (found.n, found.high) == (3000, effect(table, ["x", "kind"]).high)


def test_a_mostly_empty_injury_column_costs_no_claims():
    claims = pd.read_csv(real_data("claims/ausautoBI8999.csv.gz"))
    found = tc.tail_effect("AggClaim", "Legal", ["InjType1", "InjType2"], data=claims)
    assert (found.n, found.units) == (22_036, "rows")


SEPARATING = {
    "the arm itself": lambda t: t["d"] * 1.0,
    "disjoint ranges": lambda t: t["x"] + 2 * t["d"],
    "half-shared ranges": lambda t: t["x"] + 0.6 * t["d"],
    "a level of one arm": lambda t: np.where((t["d"] == 1) & (t["z"] > 0), "only", t["kind"]),
    "with another covariate": lambda t: t["z"] + 0.2 * t["d"],
    "by its square": lambda t: np.sign(t["z"]) * (t["x"] + 2 * t["d"]),
}


@pytest.mark.parametrize("make", SEPARATING.values(), ids=SEPARATING)
def test_a_covariate_that_separates_the_arms_is_named(table, make):
    with pytest.raises(tc.TailCausalError, match=r"do not overlap.*'culprit'"):
        effect(table | {"culprit": make(table)}, ["z", "culprit"])


def test_confounding_that_leaves_overlap_is_seldom_refused():
    refused = 0
    for seed in range(200):
        design = tc.simulate.treatment_design("C5", 300, rng=seed)
        try:
            effect(design.data, list(design.covariates))
        except tc.TailCausalError:
            refused += 1
    assert refused <= 4


def test_rows_that_all_stand_for_the_treated_need_no_treated_counterparts(table):
    table["x"] = table["x"] * (2 - table["d"])
    with pytest.raises(tc.TailCausalError, match="do not overlap"):
        effect(table)
    assert effect(table, target="treated").effect > 0


REFUSALS = {
    "other arm is empty": lambda t: effect(t | {"d": 0 * t["d"]}),
    "3 complete rows": lambda t: effect({name: column[:3] for name, column in t.items()}),
    "3,000 in x": lambda t: effect(t | {"x": t["x"] * np.nan}),
    "the 4 rows where d is True": lambda t: effect(t | {"d": np.arange(3000) < 4}, None),
    "where d is 0, a tail fit needs": lambda t: effect(t | {"y": t["y"] * t["d"]}),
    "use dose_response": lambda t: effect(t | {"d": t["z"]}),
    "'y', which is the outcome": lambda t: effect(t, ["x", "y"]),
    "1-in-200 level is 0.995": lambda t: effect(t, quantile=99.5),
    "0 or more": lambda t: effect(t, weights="z"),
    "no row where d is 0 has any weight": lambda t: effect(t, weights="d"),
    "count as 1": lambda t: effect(t, None, weights=np.where(np.arange(3000) == 0, 1e6, 1)),
    "strictly between 0 and 1": lambda t: effect(t, propensity="d"),
    "an instance of a classifier": lambda t: effect(t, propensity=LogisticRegression),
    "all lie in one of the clusters": lambda t: effect(t, clusters="d"),
    "policy_limit must be above 0": lambda t: effect(t, policy_limit="z"),
    "cannot use this weights": lambda t: effect(t, method="tiee", weights="x"),
    "cannot use this bounds": lambda t: effect(t, bounds=(0, 1)),
    "extrapolates from the outer": lambda t: effect(t, method="tiee", quantile=0.6),
    "past zero": lambda t: effect(t | {"y": t["y"] - 100}, method="causal-hill"),
    "no other measure": lambda t: effect(t, method="pickands").layer_cost(1),
    "limit of 1,000": lambda t: effect(t, [t["z"].astype(str)]),
    "from 1 to 100,000,000": lambda t: effect(t, method="firpo-zhang", n_resamples=10**9),
    "different indexes": lambda t: tc.tail_effect(pd.Series(t["y"])[::-1], pd.Series(t["d"])),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(table, message):
    with pytest.raises(tc.TailCausalError, match=message):
        REFUSALS[message](table)


def test_a_constant_or_repeated_covariate_does_no_harm(table):
    expected = effect(table).effect
    assert effect(table | {"z": np.ones(3000)}, ["x", "z"]).effect == pytest.approx(expected)
    twice = effect(table | {"z": 2 * table["x"]}, ["x", "z"])
    assert twice.effect == pytest.approx(expected, rel=0.01)


def test_a_pile_at_the_maximum_is_a_limit_without_being_asked(table):
    table["y"] = np.minimum(table["y"], 12)
    recorded, before = (
        effect(table, quantile=0.9999),
        effect(table, quantile=0.9999, policy_limit=12),
    )
    assert recorded.treated_quantile == recorded.treated_interval[1] == 12
    assert "piles up at 12" in " ".join(recorded.notes)
    assert recorded.layer_cost(12).treated_value == 0
    assert recorded.expected_shortfall().treated_value == 12
    assert before.treated_quantile > 50
    assert before.at([0.9, 0.99]).extrapolated.tolist() == [False, True]
    assert_allclose(recorded.diagnostics().shape, before.diagnostics().shape)


def test_a_limit_may_be_a_column_with_empty_cells(table):
    assert effect(table, policy_limit=np.full(3000, 12)).high == effect(table, policy_limit=12).high
    assert effect(table, policy_limit=np.full(3000, np.nan)).high == effect(table).high


def test_a_bounded_tail_gives_quantiles_near_its_bound(table):
    y = np.random.default_rng(1).random(3000) * (1 + table["d"])
    found = effect(table | {"y": y}, quantile=0.99999)
    assert_allclose([found.control_quantile, found.treated_quantile], [1, 2], 0.06)


def test_a_level_beyond_the_data_is_extrapolated_with_a_wider_interval(table):
    found = effect(table, quantile=[0.99, 0.9999, 0.999999])
    assert found.extrapolated.tolist() == [False, True, True]
    assert (np.diff(found.high - found.low) > 0).all()
    assert found.treated_quantile[-1] > table["y"].max()
    assert "beyond the data" in repr(found.at(0.9999))
    assert "sample maximum" in effect(table, quantile=0.9999, method="firpo-zhang").notes[0]


def test_the_lower_tail_of_mostly_zero_outcomes_is_zero(table):
    found = effect(table | {"y": table["y"] * (table["z"] > 1)}, quantile=[0.001, 0.5])
    assert not np.any([found.effect, found.low, found.high, found.treated_quantile])


def test_a_classifier_is_cross_fitted_repeatably_and_left_unfitted(table):
    forest = RandomForestClassifier(5)
    first, again, other = (
        effect(table, ["x", "kind"], propensity=forest, **seed) for seed in ({}, {}, {"rng": 1})
    )
    assert first.high == again.high != other.high
    assert first.effect == pytest.approx(effect(table).effect, rel=0.1)
    assert not hasattr(forest, "classes_")
    assert forest.random_state is None


def test_a_classifier_may_be_annotated_with_types_that_it_never_imports(table):
    class Annotated(LogisticRegression):
        def fit(self, x: Absent, y):  # noqa: F821
            return super().fit(x, y)

    found, expected = (effect(table, propensity=kind()) for kind in (Annotated, LogisticRegression))
    assert found.effect == expected.effect


def test_known_scores_are_those_of_the_treated_level(table):
    score = 0.25 + table["x"] ** 2 / 2
    expected = effect(table, propensity=score).effect
    assert effect(table, treated=0, propensity=1 - score).effect == pytest.approx(-expected)
    both = np.column_stack([1 - score, score])
    assert effect(table, propensity=both).effect == pytest.approx(expected)


def test_a_result_survives_pickling_and_changes_to_the_input(table, fit):
    expected = fit.layer_cost(5, 20).to_dict()
    table["x"][:], table["y"][:] = 0, 0
    for result in (fit, pickle.loads(pickle.dumps(fit))):
        assert result.layer_cost(5, 20).to_dict() == expected


def test_a_change_to_an_input_too_large_to_copy_is_noticed():
    table = tc.simulate.treatment_design("H1", 600_000, rng=0).data
    found = effect(table)
    assert found.at(0.99).high == found.high
    table["x"].sort()
    with pytest.raises(tc.TailCausalError, match="changed in place"):
        found.at(0.999)


def test_failed_checks_are_printed(table):
    assert effect(table | {"y": np.exp(table["z"])}).diagnostics().failed == ()
    wrong = effect(table, propensity=np.full(3000, 0.5))
    assert "Balance: after weighting, the arms still differ in 'x'" in repr(wrong)
    assert "Thin data" in repr(effect({name: column[:150] for name, column in table.items()}))
    assert "Shape gap" in repr(effect(tc.simulate.treatment_design("G", 5000, rng=0).data))
    assert "only 12 clusters" in repr(effect(table, clusters=np.arange(3000) % 12))


def test_the_published_shape_cannot_follow_a_category(table):
    with pytest.raises(tc.TailCausalError, match="shape_on must be a numeric covariate"):
        tc.tail_effect("y", "d", ["x", "kind"], data=table, method="tiee", shape_on="kind")
