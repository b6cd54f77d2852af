import numpy as np
import pandas as pd
import pytest

from arduo_services.regression.fitting.threshold import hard_from

SCORES = np.linspace(0.2, 0.4, 100)


@pytest.mark.parametrize(
    ("gold", "marked"),
    [(np.arange(100), 20), (np.arange(100) >= 95, 5), (np.arange(100) >= 50, 50)],
)
def test_it_marks_as_many_as_the_labels_do(gold, marked):
    gold = gold.astype(float)
    assert (hard_from(gold, SCORES, True) <= SCORES).sum() == marked
    assert (hard_from(-gold, -SCORES, False) >= -SCORES).sum() == marked


def test_there_is_none_if_labels_or_scores_are_all_alike():
    assert hard_from(np.ones(100), SCORES, True) is None
    assert hard_from(SCORES, np.ones(100), True) is None


def test_a_trained_model_decides_what_is_hard_unless_a_reader_is_named(own):
    words = "cat dog hat sun egg pen cup bed box car information grandmother".split() * 3
    texts = [f"I saw the {word} on day {day}." for day, word in enumerate(words)]
    rows = pd.DataFrame({"text": texts, "target": words, "marked": [len(w) > 3 for w in words]})
    options = {"features": "length", "regressor": "ridge", "target_column": "target"}
    own.train(rows.astype({"marked": int}), "marked", "long-words", **options)

    def hard(**options):
        scored = own.score("A renal supermarkets sign.", "word", "long-words", **options)
        return scored["word"][scored["hard"]].tolist()

    assert hard() == ["supermarkets"]
    assert hard(reader="B2") == ["renal"]
