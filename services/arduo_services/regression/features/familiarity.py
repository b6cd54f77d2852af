"""How familiar a word or phrase is: its frequency, length, senses, form and context."""

import numpy as np

from arduo_api.arrays import Numbers, ratio
from arduo_services.lexicon.english import NEIGHBOURS
from arduo_services.lexicon.frequency import common_zipf
from arduo_services.lexicon.senses import COUNTS
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.features.feature import ENGLISH, FREQUENCY, TAGS, Feature
from arduo_services.regression.features.word_rows import of_rarest, of_text, wordnet_counts
from arduo_services.regression.inputs.batch import Batch, Words


def _lemma_zipf(words: Words) -> Numbers:
    return words.map(lambda word: words.lexicon.zipf(word.lemma.lower(), words.listed_language))


def _zipf_in(language: str) -> Feature:
    """A word that other languages use as it stands is international, or a name."""
    value = of_rarest(lambda w: w.forms.map(lambda form: common_zipf(form.lower(), language)))
    return Feature(f"zipf_{language}", f"Its Zipf in `{language}`; 0 below 3", value)


def _wordnet(column: int, count: str) -> Feature:
    return Feature(
        f"log_{count}",
        f"The logarithm of 1 more than its {count} in WordNet",
        lambda batch: np.log1p(batch.once(wordnet_counts)[:, column]),
        (ENGLISH,),
    )


def _tagged(tag: str) -> Feature:
    return Feature(
        f"is_{tag}", f"It is tagged `{tag}`", of_rarest(lambda w: w.upos.isin(tag)), (TAGS,)
    )


def _last_zipf(batch: Batch) -> Numbers:
    rows = batch.rows
    found: Numbers = rows.words.zipf[rows.firsts + rows.by_row.sizes() - 1]
    return found


def _position(batch: Batch) -> Numbers:
    rows, firsts = batch.rows, batch.first_tokens
    return ratio(rows.tokens[rows.firsts] - firsts[rows.texts], np.diff(firsts)[rows.texts])


FEATURES = [
    Feature("zipf", "Its Zipf frequency", of_rarest(lambda w: w.zipf), (FREQUENCY,)),
    Feature("lemma_zipf", "That of its lemma", of_rarest(_lemma_zipf), (FREQUENCY,)),
    *map(_zipf_in, NEIGHBOURS),
    Feature(
        "log_characters",
        "The logarithm of its length",
        of_rarest(lambda w: np.log(w.lengths.clip(1, LONGEST_WORD))),
    ),
    Feature(
        "log_syllables",
        "The logarithm of its syllables",
        of_rarest(lambda w: np.log(w.forms.map(w.lexicon.syllables))),
        (ENGLISH,),
    ),
    *(_wordnet(column, count) for column, count in enumerate(COUNTS)),
    Feature(
        "upper_case",
        "It is in capitals, and longer than one letter",
        of_rarest(lambda w: w.forms.where(str.isupper) & (w.lengths > 1)),
    ),
    Feature("title_case", "It is capitalised", of_rarest(lambda w: w.forms.where(str.istitle))),
    Feature(
        "has_digit",
        "It has a digit",
        of_rarest(lambda w: w.forms.where(lambda form: any(map(str.isdigit, form)))),
    ),
    Feature(
        "inflected",
        "It differs from its lemma",
        of_rarest(lambda w: w.map(lambda word: word.form.lower() != word.lemma.lower())),
        (TAGS,),
    ),
    *map(_tagged, ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")),
    Feature(
        "log_words",
        "The logarithm of a phrase's number of words",
        lambda batch: np.log(batch.rows.by_row.sizes()),
    ),
    Feature(
        "mean_zipf",
        "The mean Zipf of a phrase's words",
        lambda batch: batch.rows.by_row.mean(batch.rows.words.zipf),
        (FREQUENCY,),
    ),
    Feature(
        "max_zipf",
        "The Zipf of its commonest word",
        lambda batch: batch.rows.by_row.max(batch.rows.words.zipf),
        (FREQUENCY,),
    ),
    Feature("last_zipf", "The Zipf of its last word", _last_zipf, (FREQUENCY,)),
    Feature(
        "log_all_characters",
        "The logarithm of the length of all its words",
        lambda batch: np.log(batch.rows.by_row.sum(batch.rows.words.lengths).clip(1, LONGEST_WORD)),
    ),
    Feature(
        "log_sentence_words",
        "The logarithm of its sentence's number of words",
        of_text(lambda batch: np.log(batch.word_counts.clip(1))),
    ),
    Feature(
        "sentence_zipf",
        "The mean Zipf of its sentence's words",
        of_text(lambda batch: batch.words_by_text.mean(batch.words.zipf, 0)),
        (FREQUENCY,),
    ),
    Feature(
        "sentence_rare_share",
        "The share of its sentence's words below Zipf 3",
        of_text(lambda batch: batch.words_by_text.mean(batch.words.zipf < 3, 0)),
        (FREQUENCY,),
    ),
    Feature("position", "The share of its sentence's tokens that come before it", _position),
]
