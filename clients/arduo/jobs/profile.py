"""The linguistic profile of items."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from arduo.jobs.parse import Piece, pieces
from arduo.jobs.places import place_cells, place_columns
from arduo.jobs.results import Columns, Exact, Results, Step, row_of
from arduo.jobs.settings import LEVELS, choice
from arduo.jobs.word_profile import word_profile
from arduo.options import ProfileOptions, TextOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.tensors import from_tensor
from arduo_api.trees import labels_in
from arduo_api.v1 import profile_pb2 as pb
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_api.v1.tree_pb2 import DocumentPiece

_GROUPS = {
    "all": [],
    "profiling-ud": [pb.FEATURE_GROUP_PROFILING_UD],
    "readability": [pb.FEATURE_GROUP_READABILITY],
}
_SENTENCE: Columns = {
    "sentence_index": int,
    "start": int,
    "end": int,
    "text": str,
    "split_at_limit": bool,
}
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 50, 20_000


class _Expected(NamedTuple):
    """A row that was asked for. Replies come in the same order."""

    item: Item
    id: str
    cells: tuple[Any, ...]
    places: Sequence[int | None]
    done: int


def profile(
    services: Services, inputs: Inputs, text: TextOptions, chosen: ProfileOptions
) -> Results:
    level = chosen.level
    if level == "word":
        return word_profile(services, inputs, text, chosen)
    inputs.check_kept()
    options = pb.ProfileOptions(
        level=choice("level", level, LEVELS),
        groups=choice("features", chosen.features, _GROUPS),
        labels=labels_in(sentence for item in inputs.items for sentence in item.sentences),
        language=text.lang or "",
    )
    options.labels.MergeFrom(inputs.labels)
    if any(item.text for item in inputs.items) or not any(item.sentences for item in inputs.items):
        parser = services.parser.info(ParserServiceInfoRequest(language=text.lang or ""), Call())
        options.labels.MergeFrom(parser.labels)
        if not text.lang and parser.language != "en":  # left empty, English is checked for
            options.language = parser.language
    expected: deque[_Expected] = deque()

    def requests() -> Iterator[pb.ProfileRequest]:
        # An empty document first, whose reply names the columns even when there are no items.
        yield pb.ProfileRequest(options=options, pieces=[DocumentPiece()])
        for group in batched(
            pieces(services, inputs, text), PIECE_BYTES // 4, lambda p: 20 + p.trees.ByteSize()
        ):
            for piece in group:
                expected.extend(_expected(inputs, piece, level))
            yield pb.ProfileRequest(pieces=[piece.trees for piece in group])

    replies = services.profile.profile(requests(), Call())
    names = next(replies).columns[:]

    def steps() -> Iterator[Step]:
        for reply in replies:
            rows, errors = [], dict(reply.errors)
            for row, values in enumerate(from_tensor(reply.values).tolist()):
                item, row_id, cells, places, done = expected.popleft()
                rows.append(
                    row_of(inputs, item, [*cells, *values, *places], errors.get(row), row_id)
                )
            yield Step(rows, done)

    own: Columns = dict.fromkeys(names, Exact)
    if level == "sentence":
        own = _SENTENCE | own | place_columns(inputs)
    return Results(inputs, own, steps(), [f"level: {level}; language: {options.language or 'en'}"])


def check_language(services: Services, items: Sequence[Item], text: TextOptions) -> None:
    """Has the service refuse raw text that is not English, if no language was named.

    It is for a job that names the parser's language to its services, which then check nothing.
    """
    texts = [item.text for item in items if item.text]
    if text.lang or not texts:
        return
    chosen = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    sample = Inputs([Item("", whole[: _SAMPLED_CHARACTERS // len(chosen)]) for whole in chosen])
    list(profile(services, sample, text, ProfileOptions(level="document", features="readability")))


def _expected(inputs: Inputs, piece: Piece, level: str) -> Iterator[_Expected]:
    item, first, trees, done = piece
    if level == "document":
        if not trees.continues:
            yield _Expected(item, "", (), (), done)
        return
    starts = [sentence.start for sentence in trees.sentences]
    places = place_cells(inputs, [item] * len(starts), starts)
    for row, s in enumerate(trees.sentences):
        cells = (first + row, s.start, s.end, s.text, s.split_at_limit)
        yield _Expected(item, s.id, cells, [column[row] for column in places], done)
    if trees.HasField("error"):
        yield _Expected(item, "", (None,) * len(_SENTENCE), [None] * len(places), done)
