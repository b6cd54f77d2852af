from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_api.trees import head_fault
from arduo_services.syntax.native.decoding import are_trees, best_tree
from arduo_services.syntax.native.lemmas import edit_between


def is_tree(heads):
    return heads.count(0) == 1 and head_fault(heads) is None


def test_a_batch_is_checked_as_each_of_its_sentences_would_be():
    cases = [heads for n in range(1, 5) for heads in map(list, product(range(n + 1), repeat=n))]
    padded = np.array([[3, *heads] + [4] * (4 - len(heads)) for heads in cases])
    found = are_trees(padded, np.array(list(map(len, cases))))
    assert found.tolist() == list(map(is_tree, cases))


@given(st.integers(1, 5), st.integers(0, 10_000))
def test_the_tree_is_the_best_of_all_single_rooted_ones(words, seed):
    scores = np.random.default_rng(seed).normal(size=(words + 1, words + 1))

    def total(heads):
        return scores[range(1, words + 1), heads].sum()

    trees = filter(is_tree, map(list, product(range(words + 1), repeat=words)))
    found = best_tree(scores)
    assert is_tree(found)
    assert total(found) == pytest.approx(max(map(total, trees)))


def test_the_longest_sentence_decodes():
    assert is_tree(best_tree(np.random.default_rng(0).normal(size=(251, 251))))


@given(st.text(min_size=1), st.text(min_size=1))
def test_an_edit_gives_back_its_lemma(form, lemma):
    assert edit_between(form, lemma).apply(form) == lemma
