import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from arduo.sklearn import ArduoRegressor, ArduoTransformer
from arduo.wiring import store_root
from tests.helpers import judged

ROWS = judged(40).set_axis(range(100, 140))


def test_the_transformer_feeds_a_pipeline():
    pipeline = make_pipeline(ArduoTransformer(), StandardScaler(), Ridge(10))
    assert cross_val_score(pipeline, ROWS["text"], ROWS["effort"], cv=2).min() > 0.6


def test_other_texts_get_the_same_columns_and_one_row_each(client):
    fitted = ArduoTransformer().set_output(transform="pandas").fit(ROWS[["text"]])
    texts = pd.Series(["Wow, 3 geese! They flew.", None, "Run"], index=list("abc"))
    with pytest.warns(UserWarning, match="row 1: EMPTY_TEXT"):
        found = pickle.loads(pickle.dumps(fitted)).transform(texts)
    assert list(found) == fitted.get_feature_names_out().tolist()
    assert found.isna().mean(axis=1).to_dict() == {"a": 0, "b": 1, "c": 0}
    assert found["n_sentences"]["a"] == 2
    trained = client.profile(ROWS["text"], "document")
    assert found["read_mtld"]["c"] == pytest.approx(trained["read_mtld"].mean())
    np.testing.assert_array_equal(fitted.transform(["Run"]), found.loc[["c"]])


def test_texts_and_targets_in_a_column_transformer(client):
    of_words = ArduoTransformer(["scores", "word", "profile"], target_column="noun")
    columns = make_column_transformer(
        (ArduoTransformer("sentence"), "text"), (of_words, ["noun", "text"])
    )
    found = columns.set_output(transform="pandas").fit_transform(ROWS[:5])
    assert found.index.equals(ROWS.index[:5])
    assert found["arduotransformer-2__length"].tolist() == ROWS["noun"][:5].str.len().tolist()
    scored = client.score(ROWS[:5], target_column="noun")["complexity"]
    assert found["arduotransformer-2__complexity"].tolist() == pytest.approx(scored.tolist())


@pytest.mark.parametrize("target", [None, "noun"])
def test_the_regressor_is_what_train_stores_but_stores_nothing(client, target):
    options = {"regressor": "ridge", "target_column": target}
    rows = ROWS[["text", "noun"] if target else ["text"]]
    labels = ROWS[["effort", "size"]]
    stored = set(store_root().rglob("*"))
    fitted = pickle.loads(pickle.dumps(ArduoRegressor(**options).fit(rows[:30], labels[:30])))
    predicted = fitted.predict(rows[30:])
    assert set(store_root().rglob("*")) == stored
    client.train(ROWS[:30], list(labels), "twin", **options)
    scored = client.score(rows[30:], model="twin", target_column=target)
    client.remove_model("twin")
    np.testing.assert_allclose(predicted, scored[list(labels)], rtol=1e-5)


def test_a_search_over_letters_gives_a_row_for_each_text():
    letters = pd.qcut(ROWS["effort"], 3, ["A2", "b1", "B2+"]).tolist()
    grid = {"features": ["length", ("length", "surface")]}
    with joblib.parallel_config("threading"):
        search = GridSearchCV(ArduoRegressor(regressor="ridge"), grid, cv=2, n_jobs=2)
        search.fit(ROWS["text"].tolist(), letters)
    assert search.best_params_ == {"features": ("length", "surface")}
    with pytest.warns(UserWarning, match="1 row"):
        predicted = search.predict(["The dog ran. It hid.", "", "Run"])
    assert np.isnan(predicted).tolist() == [False, True, False]
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(["Run"])


@pytest.mark.parametrize("given", ["One text.", {"text": ["Run"]}, ROWS, []])
def test_what_is_no_column_of_texts_is_refused(given):
    with pytest.raises(ValueError, match=r"^X "):
        ArduoTransformer().fit(given)


def test_a_named_encoder_and_language_model_add_their_columns(client, language_model):
    transformer = ArduoTransformer(encoder="minilm-3", lm=language_model)
    with pytest.warns(UserWarning, match="row 0: NO_WORDS"):
        found = transformer.set_output(transform="pandas").fit_transform(["–", "We ran. It hid."])
    words = client.profile("We ran. It hid.", "word", lm=language_model)
    assert found["mean_surprisal"][1] == pytest.approx(words["surprisal"].mean())
    assert found.isna().mean(axis=1).tolist() == [1, 0] and "sentence_0" in found
