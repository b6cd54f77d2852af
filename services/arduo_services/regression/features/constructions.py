"""English constructions that learners meet late, found in the trees of a batch."""

import numpy as np

from arduo_api.arrays import Mask, Numbers
from arduo_services.regression.features.nodes import Nodes
from arduo_services.regression.inputs.batch import Batch

CONSTRUCTION_LEVELS = {
    "infinitive": 1.4,  # she wants to go
    "comparative": 1.6,  # bigger, the most
    "particle": 1.6,  # sit down
    "adverbial_clause": 1.9,  # because it rained
    "complement_clause": 1.9,  # he said that it rained
    "perfect": 2.3,  # has gone
    "passive": 2.4,  # was sold
    "relative_clause": 2.4,  # the man who left
    "contact_clause": 2.6,  # the book I read
    "reduced_relative": 2.7,  # the money spent on it
    "past_perfect": 2.8,  # had gone
    "clausal_subject": 2.8,  # that he left is sad
    "unreal_conditional": 2.9,  # if I knew, I would say
    "interrupted_clause": 2.9,  # the man who sold it left
    "participle_clause": 3.0,  # seeing this, she left
    "double_negative": 3.0,  # no one did not come
    "complex_passive": 3.1,  # is being sold
    "cleft": 3.1,  # what I need is a rest
    "modal_perfect": 3.2,  # would have gone
    "noun_string": 3.3,  # staff car park barrier
    "correlative": 3.3,  # the more you eat, the bigger you get
    "formal_relative": 3.4,  # the house in which she lived
    "subjunctive": 3.5,  # they insist that he go
    "inversion": 3.9,  # had I known; never have I seen
    "nested_subjects": 4.5,  # the rat the cat the dog chased bit died
}
"""Where courses usually teach each, from 1 (A1) to 6 (C2). The levels are model-labelled."""

SUBJECTS = ("nsubj", "nsubj:pass", "csubj", "csubj:pass", "expl")
CLAUSES = ("advcl", "advcl:relcl", "acl", "acl:relcl", "ccomp", "csubj", "csubj:pass")
FINITE_TAGS = ("VBD", "VBP", "VBZ", "MD")

_NEGATIVES = ("not", "n't", "no", "never", "nobody", "nothing", "none", "hardly", "scarcely")
_INVERTING = "never rarely seldom hardly scarcely barely little only not no nowhere such".split()
_SUBJECT_OPENERS = "the a an i he she we they you my his her our their your".split()


def constructions(batch: Batch) -> dict[str, Mask]:
    """For each of `CONSTRUCTION_LEVELS`, the syntactic words that mark it."""
    nodes = batch.once(Nodes)
    return _verb_forms(nodes) | _clauses(nodes) | _word_order(nodes)


def construction_levels(batch: Batch) -> Numbers:
    """For each syntactic word, the level of the hardest construction that it marks, or 1."""
    found = batch.once(constructions)
    marks = np.array([found[name] for name in CONSTRUCTION_LEVELS])
    levels: Numbers = (marks.T * list(CONSTRUCTION_LEVELS.values())).max(axis=1, initial=1)
    return levels


def _verb_forms(nodes: Nodes) -> dict[str, Mask]:
    form, tag, relation, heads = nodes.forms.isin, nodes.xpos.isin, nodes.deprels.isin, nodes.heads
    perfect = nodes.lemmas.isin("have") & relation("aux")
    passive = relation("aux:pass") & ~form("born", "called", "closed", "married")[heads]
    negative = form(*_NEGATIVES) & ~relation("discourse", "conj")
    one_clause = nodes.running_count(form(",", ";", "and", "but", "or", "so", "if", "because")) == 0
    would = tag("MD") & form("would", "'d") & ~form("like")[heads]
    return {
        "infinitive": relation("xcomp"),
        "comparative": tag("JJR", "RBR", "JJS", "RBS"),
        "particle": relation("compound:prt"),
        "perfect": perfect & ~form("got")[heads],
        "past_perfect": perfect & tag("VBD"),
        "modal_perfect": perfect & nodes.governs(tag("MD"))[heads],
        "passive": passive,
        "complex_passive": passive & form("been", "being"),
        "unreal_conditional": would & nodes.in_sentence_with(form("if", "unless", "wish")),
        "double_negative": negative & one_clause & (nodes.running_count(negative) > 1),
        "subjunctive": relation("ccomp")
        & tag("VB")
        & nodes.governs(form("that") & relation("mark"))
        & ~nodes.governs(relation("aux")),
    }


def _clauses(nodes: Nodes) -> dict[str, Mask]:
    form, tag, relation, heads = nodes.forms.isin, nodes.xpos.isin, nodes.deprels.isin, nodes.heads
    subject, marker, relative = relation(*SUBJECTS), relation("mark"), relation("acl:relcl")
    wh_word, participle = tag("WDT", "WP", "WP$", "WRB"), tag("VBN", "VBG")
    after_preposition = nodes.follows(nodes.upos.isin("ADP"))
    return {
        "adverbial_clause": relation("advcl") & nodes.governs(marker | wh_word),
        "complement_clause": relation("ccomp"),
        "relative_clause": relative,
        "contact_clause": relative & ~nodes.governs(wh_word | form("that")),
        "formal_relative": form("whom", "whereby") | (form("which") & after_preposition),
        "reduced_relative": relation("acl") & participle & ~form("called", "named"),
        "participle_clause": relation("advcl")
        & participle
        & ~nodes.governs(subject | marker | relation("aux")),
        "clausal_subject": relation("csubj", "csubj:pass") & (nodes.places < heads),
        "interrupted_clause": relative & subject[heads] & (nodes.places < heads[heads]),
    }


def _word_order(nodes: Nodes) -> dict[str, Mask]:
    """These go by neighbours, since a parser is least sure of the trees of such sentences."""
    form, tag, upos, follows = nodes.forms.isin, nodes.xpos.isin, nodes.upos.isin, nodes.follows
    statement = ~nodes.in_sentence_with(form("?"))
    opener, subject = form(*_SUBJECT_OPENERS), nodes.deprels.isin(*SUBJECTS)

    subject_places = np.full(len(subject), -1)
    subject_places[nodes.heads[subject]] = nodes.places[subject]
    before_subject = upos("AUX") & (subject_places[nodes.heads] > nodes.places)
    conditional = nodes.is_first & form("had", "were", "should")
    fronted = nodes.in_sentence_with(nodes.is_first & form(*_INVERTING))
    not_a_place = ~nodes.deprels.isin("cop")
    inverted = (before_subject & fronted & not_a_place) | (
        follows(conditional) & (subject | opener) & nodes.in_sentence_with(subject)
    )

    nothing_between = nodes.running_count(upos("VERB", "AUX", "ADP", "SCONJ", "PUNCT")) == 0
    next_subject = opener & follows(upos("NOUN", "PROPN")) & nothing_between
    the_more = follows(form("the")) & tag("JJR", "RBR")
    what_clause = follows(nodes.is_first & form("what", "all")) & upos("PRON") & subject
    noun = upos("NOUN")
    return {
        "inversion": inverted & statement,
        "nested_subjects": next_subject & (nodes.running_count(next_subject) > 1),
        "correlative": the_more & (nodes.running_count(the_more) > 1),
        "cleft": what_clause & statement & nodes.in_sentence_with(form("is", "was")),
        "noun_string": noun
        & follows(noun & follows(noun & follows(noun)))
        & nodes.in_sentence_with(upos("VERB", "AUX")),
    }
