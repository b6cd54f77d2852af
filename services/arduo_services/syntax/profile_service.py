"""`ProfileService`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from arduo_api.arrays import Groups, integers, owners
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.languages import language_code
from arduo_api.limits import MAX_TREE_BYTES, MAX_TREE_WORDS, PIECE_BYTES, batched
from arduo_api.tensors import to_tensor
from arduo_api.tree_arrays import TreeArrays
from arduo_api.trees import sentence_error
from arduo_api.v1 import profile_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_WORD, ItemError
from arduo_api.v1.tree_pb2 import DocumentPiece, LabelSet, Sentence
from arduo_services.lexicon.editions import CURRENT, FIRST
from arduo_services.lexicon.language_check import EnglishCheck
from arduo_services.runtime.requests import check_request, service_info
from arduo_services.syntax.profile.catalogue import PROFILING_UD, READABILITY, Feature
from arduo_services.syntax.profile.readability import add_readability, resources
from arduo_services.syntax.profile.table import Table, members_of
from arduo_services.syntax.profile.tally import MAX_COLUMNS, Tally, tally_of

_GROUPS = {pb.FEATURE_GROUP_PROFILING_UD: PROFILING_UD, pb.FEATURE_GROUP_READABILITY: READABILITY}
_OF_TOKENS = ("n_sentences", "n_tokens", "tokens_per_sent", "ttr_form")
"""How the names start of Profiling-UD's features that need only tokens."""
_STEP_WORDS = 16_000
_ROW_WORDS = 12
"""What a row costs besides its words, which bounds the rows of a step."""

_Row = list[Sentence] | Tally | ItemError
"""A row's trees; or its counts, if it is a document that came in several pieces."""


class ProfileHandler:
    def info(
        self, request: pb.ProfileServiceInfoRequest, call: Call
    ) -> pb.ProfileServiceInfoResponse:
        features = [
            pb.Feature(
                name=feature.pattern,
                group=group,
                meaning=feature.meaning,
                definition=feature.definition,
                scale=feature.scale,
                document_only=feature.document_only,
                needs=feature.needs,
            )
            for group, members in _GROUPS.items()
            for feature in members
        ]
        service = service_info(
            max_tree_words=MAX_TREE_WORDS, max_tree_bytes=MAX_TREE_BYTES, max_columns=MAX_COLUMNS
        )
        return pb.ProfileServiceInfoResponse(service=service, features=features)

    def profile(
        self, requests: Iterable[pb.ProfileRequest], call: Call
    ) -> Iterator[pb.ProfileResponse]:
        requests = iter(requests)
        first = next(requests, pb.ProfileRequest())
        options = first.options
        check_request(options)
        if options.level == LEVEL_WORD or pb.FEATURE_GROUP_UNSPECIFIED in options.groups:
            raise ArduoError(
                Reason.BAD_REQUEST, "a profile is of sentences or documents, and of named groups"
            )
        whole = options.level == LEVEL_DOCUMENT
        groups = [group for group in _GROUPS if group in (options.groups or _GROUPS)]
        language = language_code(options.language) or "en"
        available = resources(language)
        lexicon = FIRST if options.first_lexicon else CURRENT
        features = [
            feature
            for group in groups
            for feature in _GROUPS[group]
            if (whole or not feature.document_only) and available.issuperset(feature.needs)
        ]
        if _are_placeholders(options.labels):
            features = [feature for feature in features if _needs_no_parser(feature)]
        fixed = Table(features, members_of(options.labels)) if options.HasField("labels") else None
        reading = pb.FEATURE_GROUP_READABILITY in groups
        english = EnglishCheck("and for raw text a --parser that reads it")

        def count(rows: Sequence[Sequence[Sentence]]) -> Tally:
            call.check()
            trees = TreeArrays(list(chain.from_iterable(rows)))
            sentences = Groups(owners(integers(map(len, rows))), len(rows))
            tally = tally_of(trees, sentences)
            if reading:
                add_readability(tally, trees, sentences, language, lexicon)
            return tally

        reader = _RowReader(count, whole)
        for request in chain([first], requests):
            if reading and not options.language:  # the other features suit any language
                english.add([sentence for piece in request.pieces for sentence in piece.sentences])
            for rows in batched(reader.rows(request.pieces), _STEP_WORDS, _cost):
                if isinstance(rows[0], Tally):
                    tally = rows[0]
                else:
                    tally = count([row if isinstance(row, list) else () for row in rows])
                yield from _responses(rows, tally, fixed or Table(features, tally.families))
        if reader.unfinished:
            raise ArduoError(Reason.BAD_REQUEST, "the last piece continues, but nothing follows it")


def _are_placeholders(labels: LabelSet) -> bool:
    """Whether they are those of the word splitter, whose trees are flat and have no tags."""
    has_tags = any(tag.upos not in ("", "_") for tag in labels.tags)
    return not has_tags and set(labels.deprels) == {"root", "dep"}


def _needs_no_parser(feature: Feature) -> bool:
    if feature in READABILITY:
        return "tags" not in feature.needs
    return feature.name.startswith(_OF_TOKENS)


class _RowReader:
    """Checks trees and groups them into rows. Of a long document it holds only the counts."""

    def __init__(self, count: Callable[[Sequence[Sequence[Sentence]]], Tally], whole: bool) -> None:
        self._count, self._whole = count, whole
        self._so_far: Tally | ItemError | None = None
        self._sentences = 0
        self.unfinished = False

    def rows(self, pieces: Iterable[DocumentPiece]) -> Iterator[_Row]:
        for piece in pieces:
            sentences = piece.sentences[:]
            self._sentences += len(sentences)
            self.unfinished = piece.continues
            row = None
            if self._whole:
                row = self._document(sentences, piece.continues)
            else:
                yield from (sentence_error(sentence) or [sentence] for sentence in sentences)
            if piece.continues:
                continue
            if piece.HasField("error"):
                yield piece.error
            elif not self._sentences:
                yield ArduoError(Reason.EMPTY_TEXT, "the document has no sentences").item()
            elif row is not None:
                yield row
            self._so_far, self._sentences = None, 0

    def _document(self, sentences: list[Sentence], continues: bool) -> _Row:
        """As far as it has come."""
        if not isinstance(self._so_far, ItemError):
            self._so_far = next(filter(None, map(sentence_error, sentences)), self._so_far)
        if isinstance(self._so_far, ItemError):
            return self._so_far
        if self._so_far is None:
            if not continues and _cost(sentences) <= _STEP_WORDS:
                return sentences
            self._so_far = self._count([()])
        for part in batched(sentences, _STEP_WORDS, lambda sentence: len(sentence.heads)):
            self._so_far.extend(self._count([part]))
        return self._so_far


def _cost(row: _Row) -> int:
    """In words. A tally is a step by itself."""
    if isinstance(row, Tally):
        return _STEP_WORDS
    if isinstance(row, ItemError):
        return _ROW_WORDS
    return _ROW_WORDS + sum(len(sentence.heads) for sentence in row)


def _responses(rows: Sequence[_Row], tally: Tally, table: Table) -> Iterator[pb.ProfileResponse]:
    errors = {index: row for index, row in enumerate(rows) if isinstance(row, ItemError)}
    matrix = table.matrix(tally)
    matrix[list(errors)] = np.nan
    size = max(1, PIECE_BYTES // (8 * len(table.columns)))
    for first in range(0, len(rows), size):
        yield pb.ProfileResponse(
            columns=table.columns,
            values=to_tensor(matrix[first : first + size]),
            errors={row - first: errors[row] for row in errors if first <= row < first + size},
        )
