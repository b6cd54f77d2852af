"""`ProfileService`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_TREE_BYTES, MAX_TREE_WORDS, PIECE_BYTES, batched
from arduo_api.tensors import to_tensor
from arduo_api.trees import sentence_error
from arduo_api.v1 import profile_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_WORD, ItemError
from arduo_api.v1.tree_pb2 import DocumentPiece
from arduo_services.lexicon.language_check import EnglishCheck
from arduo_services.runtime.requests import check_request, language_code, service_info
from arduo_services.syntax.profile.catalogue import PROFILING_UD, READABILITY
from arduo_services.syntax.profile.readability import ReadingTally, resources
from arduo_services.syntax.profile.table import MAX_COLUMNS, Table, members_in, members_of
from arduo_services.syntax.profile.tally import Tally

_GROUPS = {pb.FEATURE_GROUP_PROFILING_UD: PROFILING_UD, pb.FEATURE_GROUP_READABILITY: READABILITY}
_STEP_ROWS = 256

_Row = Tally | ItemError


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
        features = [
            feature
            for group in groups
            for feature in _GROUPS[group]
            if (whole or not feature.document_only) and available.issuperset(feature.needs)
        ]
        fixed = Table(features, members_of(options.labels)) if options.HasField("labels") else None
        reading = pb.FEATURE_GROUP_READABILITY in groups
        tallier = _Tallier(partial(ReadingTally, language, available) if reading else Tally, whole)
        english = EnglishCheck("and for raw text a --parser that reads it")

        for request in chain([first], requests):
            if reading and not options.language:  # the other features suit any language
                english.add([sentence for piece in request.pieces for sentence in piece.sentences])
            for rows in batched(tallier.rows(request.pieces, call), _STEP_ROWS, lambda _: 1):
                tallies = (row for row in rows if isinstance(row, Tally))
                yield from _responses(rows, fixed or Table(features, members_in(tallies)))
        if tallier.unfinished:
            raise ArduoError(Reason.BAD_REQUEST, "the last piece continues, but nothing follows it")


class _Tallier:
    """Turns pieces into rows, holding a document's counts from one request to the next."""

    def __init__(self, new: Callable[[], Tally], whole: bool) -> None:
        self._new, self._whole = new, whole
        self._document: _Row = new()
        self._sentences = 0
        self.unfinished = False

    def rows(self, pieces: Iterable[DocumentPiece], call: Call) -> Iterator[_Row]:
        for piece in pieces:
            for sentence in piece.sentences:
                call.check()
                self._sentences += 1
                error = sentence_error(sentence)
                if not self._whole:
                    row = error or self._new()
                elif isinstance(self._document, Tally):
                    row = self._document = error or self._document
                else:
                    continue
                if isinstance(row, Tally):
                    row.add(sentence)
                if not self._whole:
                    yield row
            self.unfinished = piece.continues
            if not piece.continues:
                if piece.HasField("error"):
                    yield piece.error
                elif not self._sentences:
                    yield ArduoError(Reason.EMPTY_TEXT, "the document has no sentences").item()
                elif self._whole:
                    yield self._document
                self._document, self._sentences = self._new(), 0


def _responses(rows: list[_Row], table: Table) -> Iterator[pb.ProfileResponse]:
    for part in batched(rows, PIECE_BYTES, lambda _: 8 * len(table.columns)):
        yield pb.ProfileResponse(
            columns=table.columns,
            values=to_tensor(table.matrix([r if isinstance(r, Tally) else None for r in part])),
            errors={index: row for index, row in enumerate(part) if isinstance(row, ItemError)},
        )
