"""Cuts the input into shards as it streams by, and surveys it before any work starts."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import NamedTuple

import pyarrow as pa

from arduo.options import ReadOptions
from arduo.readers.items import Inputs, Item, storable
from arduo.readers.paths import Listed, items_of
from arduo.report.arrow import kept_array
from arduo_api.limits import batched
from arduo_api.trees import labels_in
from arduo_api.v1.tree_pb2 import LabelSet

PLACE = ("position", "source")
"""They come before the user's kept columns: an item's number in the whole input, and its file."""

_USUAL_ROWS, _USUAL_CHARACTERS = 2000, 250_000
_MOST_CHARACTERS = 20_000_000


class Shard(NamedTuple):
    number: int
    items: list[Item]

    @property
    def digest(self) -> str:
        return _digest(self.items).hexdigest()[:32]

    @property
    def size(self) -> int:
        return sum(1 + item.size for item in self.items)


@dataclass
class Survey:
    """All that decides the results' columns, and what tells this input from another."""

    inputs: Inputs
    """With one small item of each kind that there is."""
    files: dict[str, str] = field(default_factory=dict)
    """The digest of each one's items."""
    shards: list[tuple[str, int, int]] = field(default_factory=list)
    """Each one's digest, items and size."""
    kept_types: list[pa.DataType] = field(default_factory=list)
    first_items: list[Item] = field(default_factory=list)
    """Those of the first shard."""


def shards(
    listed: Sequence[Listed], options: ReadOptions, targets: bool, rows: int | None, inputs: Inputs
) -> Iterator[Shard]:
    def placed() -> Iterator[Item]:
        positions = count()
        for one in listed:
            found = items_of(one, options, targets, inputs)
            items = (_placed(item, next(positions), one, options) for item in found)
            is_scattered = options.position_column or options.passage_by
            yield from _by_text(items, bool(options.passage_by)) if is_scattered else items

    most, characters = (rows, _MOST_CHARACTERS) if rows else (_USUAL_ROWS, _USUAL_CHARACTERS)

    def cost(item: Item) -> int:
        """Its share of the rows or of the characters, whichever is more."""
        if options.passage_by and item.target is not None:  # one word, of a text that many share
            return characters
        return max(characters, most * item.size)

    groups = batched(placed(), most * characters, cost)
    return (Shard(number, items) for number, items in enumerate(groups))


def _placed(item: Item, position: int, source: Listed, options: ReadOptions) -> Item:
    item.kept = position, storable(source.name), *(item.kept or [None] * len(options.keep))
    return item


def _by_text(words: Iterable[Item], by_passage: bool) -> Iterable[Item]:
    """So that one shard has a sentence's or a passage's rows, however they are scattered."""
    texts: dict[object, list[Item]] = {}
    for word in words:
        texts.setdefault(word.passage if by_passage else word.sentence_key, []).append(word)
    return chain.from_iterable(texts.values())


def survey(
    listed: Sequence[Listed], options: ReadOptions, targets: bool, rows: int | None
) -> Survey:
    found = Survey(inputs := Inputs(keep=[*PLACE, *options.keep]))
    found.kept_types = [pa.null()] * len(inputs.keep)
    files = {storable(one.name): _digest(()) for one in listed}
    kinds: dict[tuple[bool, ...], Item] = {}
    labels: set[bytes] = set()
    for shard in shards(listed, options, targets, rows, inputs):
        found.shards.append((shard.digest, len(shard.items), shard.size))
        if shard.number == 0:
            found.first_items = shard.items
        for item in shard.items:
            files[item.kept[1]].update(_content(item))
            kind = (bool(item.text), bool(item.sentences), item.target is None)
            if kind not in kinds:
                text, sentences = item.text[:1], item.sentences[:1]
                kinds[kind] = Item(item.id, text, sentences, item.target, item.kept)
        own = labels_in(sentence for item in shard.items for sentence in item.sentences)
        singly = [
            *(LabelSet(tags=[tag]) for tag in own.tags),
            *(LabelSet(deprels=[d]) for d in own.deprels),
        ]
        labels.update(one.SerializeToString() for one in singly)
        columns = zip(found.kept_types, *(item.kept for item in shard.items), strict=True)
        found.kept_types = [_common(kind, kept_array(cells).type) for kind, *cells in columns]
    inputs.items = list(kinds.values())
    inputs.labels.MergeFromString(b"".join(sorted(labels)))
    found.files = {name: digest.hexdigest()[:32] for name, digest in files.items()}
    found.kept_types = [pa.string() if kind == pa.null() else kind for kind in found.kept_types]
    return found


def _common(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """The type that both fit, or else text."""
    try:
        schemas = [pa.schema({"": kind}) for kind in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()


def _content(item: Item) -> bytes:
    """Stored jobs hold digests of this, so it must not change for an item that reads as before."""
    said = ascii(
        (item.id, item.kept[len(PLACE) :], item.error and item.error.reason.name, len(item.text))
    )
    parts = [said.encode(), item.text.encode()]
    parts += (sentence.SerializeToString() for sentence in item.sentences)
    if item.target is not None:
        parts.append(item.target.SerializeToString())
    if item.literals:
        parts.append(ascii([(int(start), int(end)) for start, end in item.literals]).encode())
    return b"\0".join(parts)


def _digest(items: Sequence[Item]) -> "hashlib._Hash":
    return hashlib.sha256(b"".join(map(_content, items)))
