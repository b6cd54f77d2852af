"""What the table of English word levels says of a word or phrase.

Letter case changes these only where it marks a name, and a British spelling changes none.
"""

import numpy as np

from arduo_api.arrays import Numbers
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.levels import american_spelling
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.features.feature import ENGLISH, Feature
from arduo_services.regression.features.word_rows import of_rarest, of_text
from arduo_services.regression.inputs.batch import Batch, Words

_LONGEST_ACRONYM = 5


def _american(batch: Batch) -> Numbers:
    """[word rows, 2]: the length and the frequency of the rarest word, as Americans spell it."""

    def facts(words: Words) -> Numbers:
        spellings = words.forms.changed(lambda form: american_spelling(form[:LONGEST_WORD].lower()))
        return np.column_stack([spellings.map(len), spellings.map(zipf)])

    return of_rarest(facts)(batch)


def _is_acronym(batch: Batch) -> Numbers:
    def in_capitals(words: Words) -> Numbers:
        return words.forms.where(lambda form: 1 < len(form) <= _LONGEST_ACRONYM and form.isupper())

    share = batch.words_by_text.mean(batch.words.forms.where(str.isupper), 0)
    found: Numbers = of_rarest(in_capitals)(batch) & (share < 0.5)[batch.rows.texts]
    return found


FEATURES = [
    Feature("word_level", "Its `word_cefr`", lambda batch: batch.row_levels, (ENGLISH,)),
    Feature("is_name", "It is a name", of_rarest(lambda words: words.is_name), (ENGLISH,)),
    Feature(
        "is_acronym",
        "It is short and in capitals, and most of its sentence is not in capitals",
        _is_acronym,
        (ENGLISH,),
    ),
    Feature(
        "american_characters",
        "Its length in American spelling",
        lambda batch: batch.once(_american)[:, 0],
        (ENGLISH,),
    ),
    Feature(
        "american_zipf",
        "Its Zipf frequency in American spelling",
        lambda batch: batch.once(_american)[:, 1],
        (ENGLISH,),
    ),
    Feature(
        "sentence_word_level",
        "The mean `word_cefr` of its sentence's words",
        of_text(lambda batch: batch.words_by_text.mean(batch.levels, 0)),
        (ENGLISH,),
    ),
]
