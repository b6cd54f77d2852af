"""Labelled examples, checked and read just as scoring would read them."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.languages import language_code
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import OFFSET_UNIT_CODE_POINT, ItemError, ModelRef, Span
from arduo_api.v1.embedding_pb2 import TuningExample
from arduo_api.v1.tree_pb2 import SPLITTING_AUTOMATIC, SPLITTING_NONE, Sentence, Splitting
from arduo_services.lexicon.language_check import EnglishCheck
from arduo_services.lexicon.spelling import is_word
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.features.upstream import Rows, Upstream
from arduo_services.regression.fitting.layout import Indices
from arduo_services.regression.fitting.measures import group_numbers
from arduo_services.regression.inputs.batch import Batch, Target, Text
from arduo_services.regression.inputs.parser_choice import ChosenParser
from arduo_services.regression.inputs.passages import Context, Passages
from arduo_services.regression.inputs.targets import TargetFinder
from arduo_services.regression.inputs.units import (
    EndUnit,
    SentenceUnit,
    checked,
    target_unit,
    units,
)
from arduo_services.regression.scoring.predictor import LEVELS, Predictor
from arduo_services.runtime.labels import check_labels
from arduo_services.runtime.requests import check_request

Trees = Sequence[Sentence] | ArduoError

_BIN_CENTRES = range(10, 36, 5)
_USUAL_BIN = 30
MAX_BINS = 100
_LISTED_BYTES = 3_000
"""Of the rows that one message names. A gRPC status has room for little more."""


class Bin(NamedTuple):
    centre: int | None
    """None for all the data."""
    rows: Indices


@dataclass
class Dataset:
    level: str
    parser: ModelRef
    """Empty if all trees were given."""
    labels: list[str]
    examples: list[pb.Example]
    source: FeatureSource
    higher_is_easier: Sequence[str]
    additive: bool
    notes: list[str] = field(default_factory=list)
    whole_rows: bool = False
    """Each text was taken as one sentence, though some had several or might have had."""

    @cached_property
    def values(self) -> NDArray[np.float64]:
        return np.array([example.values[:] for example in self.examples])

    @cached_property
    def as_read(self) -> list[TuningExample]:
        """Each example as an encoder gets it."""
        batch = self.source.batch
        if self.level == "word":
            rows = batch.rows
            phrases = map(" ".join, rows.by_row.split(rows.words.forms.tolist()))
            places = zip(rows.texts.tolist(), batch.plain_spans.tolist(), phrases, strict=True)
            found = [
                TuningExample(
                    text=batch.plain_texts[text],
                    span=Span(start=start, end=end),
                    group=phrase.lower(),
                )
                for text, (start, end), phrase in places
            ]
        else:
            found = [TuningExample(text=text) for text in batch.plain_texts]
        for read, example in zip(found, self.examples, strict=True):
            read.values[:], read.group = example.values, example.group or read.group
        return found

    @cached_property
    def groups(self) -> Indices:
        return group_numbers(read.group or read.text.lower() for read in self.as_read)

    @property
    def length_feature(self) -> str:
        return "lex_characters" if self.level == "word" else "n_tokens"

    @cached_property
    def tagged(self) -> bool:
        return self.source.batch.trees.upos.values != ["_"]

    def refusal(self, row: int, error: ItemError) -> ArduoError:
        return _refusal(self.examples[row].id, ArduoError.of(error))

    def whole(self, rows: Rows, examples: Indices | None = None) -> NDArray[Any]:
        """The values, unless a row has none. The rows are those of `examples`, or of all."""
        for row, error in rows.errors.items():
            raise self.refusal(row if examples is None else examples[row], error)
        return rows.values

    def scores(self, predictor: Predictor) -> NDArray[np.float64]:
        """[examples, its labels]."""
        name, language = predictor.stored.name, self.source.language
        if predictor.language != language:
            cause = f"the model {name!r} scores {predictor.language!r}, not {language!r}"
            raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause)
        if predictor.level != self.level:
            cause = (
                f"the model {name!r} scores {predictor.level}s, and the examples are {self.level}s"
            )
            raise ArduoError(Reason.BAD_REQUEST, cause)
        scores, errors, *_ = predictor.predict(self.source)
        return self.whole(Rows(scores[:, :, 0], errors))

    @property
    def token_range(self) -> tuple[int, int]:
        batch = self.source.batch
        counts = (batch.rows.by_row if self.level == "word" else batch.tokens_by_text).sizes()
        return int(counts.min()), int(counts.max())

    def bins(self, asked: pb.Bins | None) -> list[Bin]:
        """All the data, then each bin."""
        lengths = self.whole(self.source.features(self.level, [self.length_feature]))[:, 0]
        usual = _BIN_CENTRES if self.level == "sentence" else ()
        centres = usual if asked is None else list(dict.fromkeys(asked.centres))
        if len(centres) > MAX_BINS:
            raise ArduoError(Reason.TOO_LARGE, f"there are more than {MAX_BINS} bins")
        reach = asked.reach if asked and asked.HasField("reach") else 1
        found = [Bin(centre, np.flatnonzero(abs(lengths - centre) <= reach)) for centre in centres]
        kept = [one for one in found if asked is not None or len(one.rows) >= _USUAL_BIN]
        return [Bin(None, np.arange(len(lengths))), *kept]


def read_dataset(
    data: pb.Dataset,
    upstream: Upstream,
    call: Call,
    *,
    strict: bool = False,
    model: Predictor | None = None,
) -> Generator[pb.Progress, None, Dataset]:
    """With `strict`, even an example that has no letter or digit is refused.

    The examples are in the language of the `model` that will read them, and get its parser.
    """
    check_request(data, data.examples)
    if model and model.language != "en":  # English stays unnamed, and so is checked for
        data.language = data.language or model.language
    for number, example in enumerate(data.examples):
        example.id = example.id or str(number)
    _check_labels(data, data.examples)
    level = _level(data)
    language, parser = language_code(data.language) or "en", ModelRef()
    texts = list(dict.fromkeys(e.text for e in data.examples if not e.trees))
    if texts:
        chosen = _parser_for(data, model, upstream, call)
        upstream = replace(upstream, parser=chosen)
        language, parser = language_code(chosen.language), chosen.ref
    whole_rows = bool(texts) and level == "sentence"

    language_model = upstream.language_model(data.language_model, call)
    is_unsplit = level == "sentence" or (level == "word" and data.one_sentence_each)
    splitting = SPLITTING_NONE if is_unsplit else SPLITTING_AUTOMATIC
    parsed = yield from _parsed(texts, splitting, upstream, call)
    if not level:
        counts = [_count(e.trees or parsed[e.text]) for e in data.examples]
        level = "document" if np.median(counts) > 1 else "sentence"
        if level == "sentence":
            several = [text for text, trees in parsed.items() if _count(trees) > 1]
            parsed |= yield from _parsed(several, SPLITTING_NONE, upstream, call)
            whole_rows = bool(several)

    if language == "en" and not data.language:
        _check_english(data, parsed)

    passages = Passages(data.passages, data.offset_unit)
    kept, found, wordless, lost = [], [], [], []
    for example, read in zip(data.examples, _read(data, parsed, passages), strict=True):
        if not isinstance(read, ArduoError):
            kept.append(example)
            found.append(read)
        elif read.reason is Reason.NO_WORDS and not strict:
            wordless.append(example.id)
        elif read.reason is Reason.TARGET_NOT_FOUND:
            lost.append(example)
        else:
            raise _refusal(example.id, read)
    if lost:
        raise _targets_not_found(lost)
    _check_labels(data, kept)
    if level == "word":
        batch = Batch.of_targets([read for read in found if isinstance(read, Target)], language)
    else:
        contexts = [_context(example, passages) for example in kept]
        whole = [read for read in found if not isinstance(read, Target)]
        batch = Batch(whole, language, contexts=contexts)
    source = FeatureSource(upstream, batch, call, language_model)
    notes = [f"level: {level}; {len(kept):,} examples"]
    if wordless:
        first = quoted(wordless[0])
        notes.append(f"left out {len(wordless):,} row(s) with no letter or digit, such as {first}")
    easier = data.higher_is_easier[:]
    return Dataset(
        level, parser, data.labels[:], kept, source, easier, data.additive, notes, whole_rows
    )


def _parser_for(
    data: pb.Dataset, model: Predictor | None, upstream: Upstream, call: Call
) -> ChosenParser:
    if model is None:
        return ChosenParser(upstream.parser, data.language, call)
    return ChosenParser(upstream.parser, data.language or model.language, call, [model.parser])


def _refusal(row: str, error: ArduoError) -> ArduoError:
    return ArduoError(error.reason, f"row {quoted(row)}: {error}")


def _targets_not_found(examples: Sequence[pb.Example]) -> ArduoError:
    named: list[str] = []
    size = 0
    for example in examples:
        named.append(f"row {quoted(example.id)}: {quoted(example.target.text, 30)}")
        size += len(named[-1].encode())
        if size > _LISTED_BYTES:
            break
    if len(named) < len(examples):
        named.append(f"and {len(examples) - len(named):,} more")
    return ArduoError(
        Reason.TARGET_NOT_FOUND,
        f"in {len(examples):,} row(s) the target is not in the text ({'; '.join(named)}); "
        "--drop-missing leaves such rows out",
    )


def _check_english(data: pb.Dataset, parsed: dict[str, Trees]) -> None:
    sentences: list[Sentence] = []
    for example in data.examples:
        trees = example.trees or parsed[example.text]
        if not isinstance(trees, ArduoError):
            sentences += trees
    remedy = "and give a multilingual --encoder, and --parser stanza, --parser none or --trees"
    EnglishCheck(remedy).add(sentences)


def _check_labels(data: pb.Dataset, examples: Sequence[pb.Example]) -> None:
    names = data.labels[:]
    if odd := [name for name in names if not name or names.count(name) > 1]:
        raise ArduoError(Reason.BAD_LABELS, f"the label {quoted(odd[0])} is unnamed or repeated")
    if strange := set(data.higher_is_easier) - set(names):
        raise ArduoError(Reason.BAD_LABELS, f"{quoted(min(strange))} is not among the labels")
    check_labels(names, [e.id for e in examples], [e.values[:] for e in examples])


def _level(data: pb.Dataset) -> str:
    """Empty if the texts must decide."""
    asked = next((name for name, number in LEVELS.items() if number == data.level), "")
    targeted = {example.HasField("target") for example in data.examples}
    if len(targeted) > 1:
        raise ArduoError(Reason.BAD_REQUEST, "some examples have a target, and some have none")
    if asked and (asked == "word") != any(targeted):
        cause = "the word level, and no other, needs targets; name them with --target-column"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    return "word" if any(targeted) else asked


def _count(trees: Trees) -> int:
    return 0 if isinstance(trees, ArduoError) else len(trees)


def _parsed(
    texts: Sequence[str], splitting: Splitting.ValueType, upstream: Upstream, call: Call
) -> Generator[pb.Progress, None, dict[str, Trees]]:
    request = pb.ScoreRequest(inputs=[pb.ScoreInput(text=t) for t in texts], splitting=splitting)
    sentences = defaultdict(list)
    found: dict[str, Trees] = {}
    for unit in units(request, upstream.parser, False, call):
        if isinstance(unit, SentenceUnit):
            sentences[unit.input].append(unit.sentence)
        elif isinstance(unit, EndUnit):
            trees = ArduoError.of(unit.error) if unit.error else sentences.pop(unit.input)
            found[texts[unit.input]] = trees
            if not unit.input % 200:
                yield pb.Progress(stage="parsing", done=unit.input / len(texts))
    return found


def _context(example: pb.Example, passages: Passages) -> Context | None:
    """None for a text that is a passage by itself, which its trees are then made into."""
    return passages.context_of(example) if example.HasField("context") else None


def _read(
    data: pb.Dataset, parsed: dict[str, Trees], passages: Passages
) -> Iterator[Text | Target | ArduoError]:
    finders: dict[tuple[object, ...], TargetFinder] = {}
    for example in data.examples:
        text = example.text
        trees = list(map(checked, example.trees)) or parsed[text]
        if isinstance(trees, ArduoError):
            yield trees
        elif broken := [tree.error for tree in trees if tree.HasField("error")]:
            yield ArduoError.of(broken[0], Reason.BAD_TREE)
        elif not example.HasField("target"):
            has_word = any(is_word(form) for tree in trees for form in tree.forms)
            yield trees if has_word else ArduoError(Reason.NO_WORDS, "it has no word")
        elif any(text[tree.start : tree.end] != tree.text for tree in example.trees):
            yield ArduoError(Reason.BAD_TREE, "the trees' offsets do not index the text")
        else:
            key = text, example.HasField("context"), example.context.passage, example.context.start
            if key not in finders:
                offsets = Offsets(text, data.offset_unit)
                finders[key] = TargetFinder(text, offsets, trees, passages.context_of(example))
            plain = Offsets(text, OFFSET_UNIT_CODE_POINT)
            row, target = target_unit(pb.WordScore(), example.target, finders[key], text, plain)
            yield target or ArduoError.of(row.error)
