import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.fitting.measures import (
    Classes,
    bootstrap,
    deltas,
    fold_numbers,
    measures,
)
from arduo_services.regression.studies.correlation import correlations
from arduo_services.regression.studies.probes import Probes

SEEDS = st.integers(0, 1000)


@pytest.mark.parametrize("seed", range(3))
def test_measures_match_the_libraries(seed):
    chance = np.random.default_rng(seed)
    gold = chance.integers(0, 2, 60) * 1000.0
    predicted = (gold + chance.normal(0, 600, 60)).round(-2)
    found = measures(gold, predicted, np.arange(60) // 2, 0, Classes(threshold=500))
    wanted = {
        "mae": metrics.mean_absolute_error(gold, predicted),
        "mse": metrics.mean_squared_error(gold, predicted),
        "rmse": metrics.root_mean_squared_error(gold, predicted),
        "r2": metrics.r2_score(gold, predicted),
        "pearson": stats.pearsonr(gold, predicted)[0],
        "spearman": stats.spearmanr(gold, predicted)[0],
        "f1": metrics.f1_score(gold > 500, predicted > 500),
    }
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(wanted)
    assert all(low < value < high for value, low, high in found.values())


def test_accuracy_and_kappa_match_the_library():
    chance = np.random.default_rng(0)
    gold = chance.choice([1, 2, 5, 6], 80)
    predicted = (gold + chance.normal(0.3, 1, 80)).clip(1, 6)
    found = measures(gold + 1 / 3, predicted, np.arange(80), 0, Classes(ordinal=True))
    pair = gold, predicted.round()
    kappa = metrics.cohen_kappa_score(*pair, labels=range(1, 7), weights="quadratic")
    assert found["kappa"].value == pytest.approx(kappa)
    assert found["accuracy"].value == pytest.approx(metrics.accuracy_score(*pair))


def test_copies_of_a_row_do_not_narrow_an_interval():
    gold, predicted = np.random.default_rng(0).normal(size=(2, 40))
    once = measures(gold, predicted, np.arange(40), 0)["mae"]
    copied = measures(*(np.repeat(part, 9) for part in (gold, predicted, np.arange(40))), 0)["mae"]
    assert copied == pytest.approx(once)


def test_a_small_steady_gain_shows_in_a_paired_interval():
    gold, error = np.random.default_rng(0).normal(size=(2, 80))
    groups = np.arange(80) // 4
    before, after = (bootstrap(gold, gold + error * size, groups, 0) for size in (1, 0.95))
    value, low, high = deltas(after, before)["mae"]
    assert value == pytest.approx(-0.05 * abs(error).mean())
    assert low < value < high < 0
    assert high - low < before["mae"].std()


@given(st.lists(st.integers(0, 30), min_size=5, unique=True), SEEDS)
def test_no_group_is_split(names, seed):
    groups = np.random.default_rng(seed).permutation(names * 3)
    folds = fold_numbers(groups, 5, seed)
    assert set(folds) == set(range(5))
    assert all(len(set(folds[groups == name])) == 1 for name in names)


@pytest.mark.parametrize("rows", [30, 400])
def test_probes_solved_together_match_one_ridge_each(rows):
    chance = np.random.default_rng(0)
    vectors = chance.normal(50, 1, (rows, 40)) * chance.uniform(0.01, 5, 40)
    vectors[:, 3] = 7
    targets = vectors @ chance.normal(size=(40, 3)) + chance.normal(size=(rows, 3))
    folds = chance.permutation(rows) % 5
    probes = Probes(5, 40, 3)
    for part in np.array_split(np.arange(rows), 3):
        probes.add(vectors[part], targets[part], folds[part])
    rmse, r2 = probes.solve(2.0)
    for column, target in enumerate(targets.T):
        ridge = make_pipeline(StandardScaler(), Ridge(2.0))
        predicted = cross_val_predict(ridge, vectors, target, cv=PredefinedSplit(folds))
        assert r2[column] == pytest.approx(metrics.r2_score(target, predicted), abs=1e-7)
        assert rmse[column] == pytest.approx(metrics.root_mean_squared_error(target, predicted))


def test_a_chosen_penalty_does_not_fit_noise():
    chance = np.random.default_rng(0)
    probes = Probes(5, 120, 20)
    probes.add(chance.normal(size=(150, 120)), chance.normal(size=(150, 20)), np.arange(150) % 5)
    assert -0.1 < probes.solve()[1].mean() < 0.02
    assert probes.solve(0.01)[1].mean() < -1


def test_correlations_are_ranked_and_corrected():
    chance = np.random.default_rng(0)
    values = chance.normal(size=50)
    features = np.column_stack(
        [chance.normal(size=50), -values + chance.normal(size=50), np.ones(50)]
    )
    features[:10, 0] = np.nan
    strong, weak = correlations(features, values, fdr=False)
    assert (strong.column, strong.examples, weak.column, weak.examples) == (1, 50, 0, 40)
    assert (strong.rho, strong.p) == pytest.approx(stats.spearmanr(features[:, 1], values))
    assert (strong.p_adjusted, weak.p_adjusted) == pytest.approx((2 * strong.p, weak.p))


def test_a_partial_correlation_is_the_t_test_of_a_regression_on_ranks():
    chance = np.random.default_rng(0)
    controls = chance.integers(0, 6, (60, 2)).astype(float)
    feature = controls[:, 0] + chance.normal(size=60)
    values = controls.sum(axis=1) + 0.5 * feature + chance.normal(size=60)
    feature[:5] = controls[5:8, 1] = np.nan
    idle = np.column_stack([2 * controls[:, 0], np.ones(60)])
    features = np.column_stack([feature, np.exp(controls[:, 0])])
    (found,) = correlations(features, values, False, np.hstack([controls, idle]))

    design = np.column_stack([stats.rankdata(np.c_[feature, controls][8:], axis=0), np.ones(52)])
    slopes, (squares,), *_ = np.linalg.lstsq(design, stats.rankdata(values[8:]))
    t = slopes[0] / np.sqrt(squares / 48 * np.linalg.inv(design.T @ design)[0, 0])
    assert (found.examples, found.degrees_of_freedom) == (52, 48)
    assert (found.rho, found.p) == pytest.approx((t / np.sqrt(t**2 + 48), 2 * stats.t.sf(t, 48)))


def test_a_margin_covers_nine_new_rows_in_ten_at_every_size_of_score():
    chance = np.random.default_rng(0)
    predicted = chance.uniform(1, 10, 8000)
    gold = predicted * chance.normal(1, 0.1, 8000)
    floor, constant, slope = margin(gold[:2000], predicted[:2000])
    inside = abs(gold - predicted) <= np.maximum(floor, constant + slope * predicted)
    for part in (predicted < 5, predicted >= 5):
        assert 0.87 < inside[2000:][part[2000:]].mean() < 0.93
    assert margin(gold[:8], predicted[:8]) is None
