import random

import pytest

from arduo.options import Setup
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError
from arduo_api.v1 import common_pb2 as common
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.regression.advice.rules import RULES

LEGAL = (
    "Prior to the commencement of the tenancy, all outstanding remuneration must be remitted to "
    "the DWP, notwithstanding any stipulation to the contrary."
)


@pytest.fixture(scope="module")
def service():
    return Services(Setup()).regression


def whole(responses):
    first, *others = responses
    for response in others:
        first.MergeFrom(response)
    return first


def checked(service, *texts, **options):
    inputs = [{"text": text} if isinstance(text, str) else text for text in texts]
    return whole(service.check(pb.CheckRequest(inputs=inputs, **options), Call()))


def spans(service, rule, text, **options):
    return [
        found.text for found in checked(service, text, **options).findings if found.rule == rule
    ]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_on_its_examples(service, rule):
    expected = {text: [span] for text, span in rule.reports.items()}
    expected |= {text: [] for text in rule.passes}
    assert {text: spans(service, rule.name, text) for text in expected} == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They commenced the work.", "They began the work."),
        ("The work has commenced.", "The work has begun."),
        ("Utilising it is easy.", "Using it is easy."),
        ("It was an arduous walk.", "It was a hard walk."),
        ("An arduous walk lay ahead.", "A hard walk lay ahead."),
        ("We ate prior to the show.", "We ate before the show."),
        ("They had the ability to win.", "They were able to win."),
        ("It should be noted that the shop is shut.", "The shop is shut."),
        ("She conducted an analysis of the data.", "She analyzed the data."),
        ("We must adhere to the rules.", "We must follow the rules."),
        ("The room was devoid of light.", "The room was without light."),
        ("The noise diminishes at night.", "The noise falls at night."),
    ],
)
def test_the_first_suggestion_fits_its_place(service, text, expected):
    (found,) = checked(service, text, reader="B1").findings[:1]
    assert text[: found.span.start] + found.suggestions[0] + text[found.span.end :] == expected


def test_the_context_chooses_the_sense(service):
    texts = ["Sales declined last year.", "She politely declined the invitation."]
    inputs = [{"text": text, "targets": [{"text": "declined"}]} for text in texts]
    rows = whole(service.score(pb.ScoreRequest(inputs=inputs, suggestions=True), Call())).words
    assert [row.suggestions[0] for row in rows] == ["fell", "refused"]


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("The city boasts two parks.", "boasts", "has"),
        ("He boasts about his car.", "boasts", "shows off"),
        ("They were taping the show.", "taping", "recording"),
        ("They are re-examining the case.", "re-examining", "reviewing"),
        ("We fear the consequences of this.", "consequences", "results"),
        ("The cell has mitochondria.", "mitochondria", None),
    ],
)
def test_the_first_suggestion_for_a_target(service, text, target, expected):
    inputs = [{"text": text, "targets": [{"text": target}]}]
    (row,) = whole(service.score(pb.ScoreRequest(inputs=inputs, suggestions=True), Call())).words
    assert next(iter(row.suggestions), None) == expected


def test_no_gerund_is_offered_where_someone_else_is_to_act(service):
    texts = [
        "The tenant must wait for completion of the inspection.",
        "It is a tool for the removal of hazardous waste.",
    ]
    found = [f for f in checked(service, *texts).findings if f.rule == "hidden-verb"]
    assert [f.suggestions[:1] for f in found] == [[], ["removing"]]


def test_a_rare_word_in_medicine_is_a_technical_term(service):
    text = "The patients had symptoms of the disease, and the clinic gave them risperidone."
    (found,) = (f for f in checked(service, text).findings if f.text == "risperidone")
    assert "technical term" in found.message


def test_rank_with_no_candidates_suggests_some_that_are_no_harder(service):
    request = pb.RankRequest(text="Attendance is compulsory.", target={"text": "compulsory"})
    reply = service.rank(request, Call())
    assert reply.candidates[0].word == "required"
    assert all(row.word_cefr <= reply.original.word_cefr for row in reply.candidates)
    assert not service.rank(
        pb.RankRequest(text="A cat.", target={"text": "cat"}), Call()
    ).candidates


def test_a_technical_term_is_to_be_explained_once(service):
    (found,) = checked(service, "The cell has mitochondria. Its mitochondria are small.").findings
    assert not found.suggestions
    assert "Explain it" in found.message


def test_a_long_sentence_is_cut_between_its_clauses(service):
    (text,) = next(rule.reports for rule in RULES if rule.name == "long-sentence")
    assert 'at "but the people"' in checked(service, text).findings[0].message


def test_plain_text_gets_none_and_hard_text_is_above_the_reader(service):
    plain = "We live in a small town. The school was built last year. My son likes it there."
    reply = checked(service, plain, LEGAL, "", "Der Hund läuft schnell über die große Straße.")
    assert {found.input for found in reply.findings} == {1}
    easy, hard, empty, foreign = reply.documents
    assert (easy.above_reader, hard.above_reader) == (False, True)
    assert hard.verdict.startswith("Too hard for a reader at B2 (upper intermediate)")
    assert empty.error.reason == "EMPTY_TEXT"
    assert not foreign.HasField("above_reader")


def test_a_better_reader_gets_fewer(service):
    counts = [len(checked(service, LEGAL, reader=r).findings) for r in ("A2", "B2", "C2")]
    assert counts[0] > counts[1] > counts[2]


def test_known_words_and_ignored_rules(service):
    text = "The DWP says that myocardial infarctions are ubiquitous."
    assert len(checked(service, text).findings) == 4
    known = checked(service, text, known_words=["dwp", "Myocardial infarction"])
    assert [found.text for found in known.findings] == ["ubiquitous"]
    ignoring = checked(service, text, ignored_rules=["hard-word"])
    assert [found.text for found in ignoring.findings] == ["DWP"]
    with pytest.raises(ArduoError, match="no rule 'pasive'; the rules are"):
        checked(service, text, ignored_rules=["pasive"])


def test_an_explanation_counts_in_its_own_document_however_far_away(service):
    filler = "We wait for the bus. " * 2600
    use, explanation = "Write to the DWP today. ", "It is the Department for Work and Pensions."
    reply = checked(service, use + filler + explanation, use)
    assert [(found.input, found.text) for found in reply.findings] == [(1, "DWP")]


def test_findings_on_jumbled_text_are_in_place_and_do_not_depend_on_the_batch(service):
    generator = random.Random(0)
    examples = [text for rule in RULES for text in [*rule.reports, *rule.passes]]
    words = [*" ".join([LEGAL, *examples]).split(), *"( ) ; - — isn't it's 🦉 é \n".split(" ")]
    texts = []
    for _ in range(80):
        starts = generator.choices(range(len(words)), k=generator.randint(1, 9))
        texts.append(" ".join(w for at in starts for w in words[at : at + generator.randint(1, 9)]))
    together = checked(service, *texts, reader="A1").findings
    assert len({found.rule for found in together}) > 8
    for found in together:
        assert texts[found.input][found.span.start : found.span.end] == found.text
        assert "\n" not in found.message
        assert found.weight > 0
    for found in together:
        found.input = len(texts) - 1 - found.input
    backwards = checked(service, *reversed(texts), reader="A1").findings
    assert sorted(together, key=lambda found: found.input) == list(backwards)


def test_code_gets_no_finding(service):
    text = "Run obfuscate --DWP now."
    assert not checked(service, {"text": text, "literals": [{"start": 4, "end": 19}]}).findings


def test_scores_and_findings_come_from_one_pass_and_reasons_use_their_words(service):
    request = pb.ScoreRequest(
        inputs=[{"text": LEGAL}],
        levels=[common.LEVEL_WORD, common.LEVEL_SENTENCE],
        findings=True,
        explanation=pb.EXPLANATION_WORDS,
    )
    reply = whole(service.score(request, Call()))
    assert reply.findings == checked(service, LEGAL).findings
    assert 'passive "must be remitted"' in reply.sentences[0].reasons
    assert all(bool(word.reasons) == word.hard for word in reply.words)
    assert not any("+" in row.reasons for row in [*reply.words, *reply.sentences])


def test_the_easy_words_of_an_idiom_are_not_listed_as_hard(client):
    text = "He kicked the bucket at the ubiquitous fair."
    assert client.score(text, "document")["reasons"][0] == "hard words: ubiquitous"
    assert 'hard phrase "kicked the bucket"' in client.score(text)["reasons"][0]


def test_vocabulary(service):
    text = "They scrutinized the plan. We scrutinize it too. He shelled out ten dollars."
    request = pb.VocabularyRequest(inputs=[{"text": text}, {"text": " "}])
    reply = whole(service.vocabulary(request, Call()))
    assert [(entry.lemma, entry.count) for entry in reply.entries] == [
        ("scrutinize", 2),
        ("shell out", 1),
    ]
    assert reply.entries[0].example == "They scrutinized the plan."
    document, empty = reply.documents
    assert sum(level.n_words for level in document.coverage) == document.n_words == 13
    assert document.coverage[-1].cumulative_share == 1
    assert empty.error.reason == "EMPTY_TEXT"


def test_a_word_takes_the_sense_of_its_documents_field(service):
    sentence = "Nobody liked the markup."
    computing = "The server sends HTML to the browser. " + "We wait. " * 3 + sentence
    shop = "The shop sells bread. " + sentence
    found = {f.input: f for f in checked(service, computing, shop).findings if f.text == "markup"}
    assert not found[0].suggestions and "technical term" in found[0].message
    assert found[1].suggestions


def test_half_of_a_fixed_term_gets_no_suggestion(service):
    texts = ["They took out a lymph node.", "They took out a node."]
    found = {f.input: f for f in checked(service, *texts).findings if f.text == "node"}
    assert [bool(found[number].suggestions) for number in (0, 1)] == [False, True]


def test_an_aside_is_moved_out_of_a_sentence_that_has_no_cut(service):
    text = (
        "The old mill, which the town bought from a farmer after the great flood of last spring, "
        "will open as a school for the children of the three small villages in the hills."
    )
    assert 'Move the part from "which the town"' in checked(service, text).findings[0].message


def test_a_word_that_is_only_near_is_offered_only_when_asked_for(service):
    text = "The anarchist went home."
    assert [list(found.suggestions) for found in checked(service, text).findings] == [[]]
    reply = service.rank(pb.RankRequest(text=text, target={"text": "anarchist"}), Call())
    assert [row.word for row in reply.candidates] == ["rebel"]
