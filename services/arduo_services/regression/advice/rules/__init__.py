"""The rules, one to a file."""

from arduo_services.regression.advice.rules import (
    abbreviation,
    distant_subject,
    hard_word,
    hidden_verb,
    idiom,
    long_sentence,
    negatives,
    nested_clauses,
    noun_stack,
    passive,
    wordy_phrase,
)

OF_WORDING = (wordy_phrase.RULE, hidden_verb.RULE, idiom.RULE, hard_word.RULE)
"""These offer other words for a span. Where two overlap, the one that is earlier here stays."""

RULES = (
    *OF_WORDING,
    abbreviation.RULE,
    long_sentence.RULE,
    distant_subject.RULE,
    nested_clauses.RULE,
    passive.RULE,
    noun_stack.RULE,
    negatives.RULE,
)
