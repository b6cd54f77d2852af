"""Lays tallies out as a matrix with named columns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import PIECE_BYTES
from arduo_api.v1.tree_pb2 import LabelSet
from arduo_services.syntax.profile.catalogue import Feature
from arduo_services.syntax.profile.tally import Tally, morphology

MAX_COLUMNS = 20_000

Members = Mapping[str, Iterable[str]]
"""The labels of each family."""


def members_of(labels: LabelSet) -> Members:
    members: defaultdict[str, set[str]] = defaultdict(set, dep_dist=set(labels.deprels))
    for tag in labels.tags:
        for family, member in (("upos_dist", tag.upos), ("xpos_dist", tag.xpos)):
            members[family].add(member)
        for family, member in morphology(tag.upos, tag.feats):
            members[family].add(member)
    return members


def members_in(tallies: Iterable[Tally]) -> Members:
    members: defaultdict[str, set[str]] = defaultdict(set)
    for tally in tallies:
        for family, counts in tally.counts.items():
            members[family].update(counts)
    return members


class Table:
    def __init__(self, features: Sequence[Feature], members: Members) -> None:
        self.columns: list[str] = []
        self._values = [feature.value for feature in features if feature.value]
        self._value_columns: list[int] = []
        self._families: dict[str, dict[str, int]] = {}
        for feature in features:
            if feature.value:
                self._value_columns.append(len(self.columns))
                self.columns.append(feature.name)
                continue
            labels = set(feature.members or members.get(feature.name, ())) - {""}
            if feature.name == "xpos_dist":
                labels.discard("_")
            self._families[feature.name] = places = {}
            for label in sorted(labels):
                places[label] = len(self.columns)
                self.columns.append(f"{feature.name}_{label}")
        if len(self.columns) > MAX_COLUMNS or sum(map(len, self.columns)) > PIECE_BYTES:
            raise ArduoError(
                Reason.TOO_LARGE,
                f"the trees have too many labels, or too long ones, for the limit of {MAX_COLUMNS:,} "
                "columns; are their columns in CoNLL-U's order?",
            )

    def matrix(self, tallies: Sequence[Tally | None]) -> NDArray[np.float64]:
        """A missing tally gives a row of NaN."""
        width = len(self.columns)
        matrix = np.zeros((len(tallies), width))
        places, shares = [], []
        for row, tally in enumerate(tallies):
            if tally is None:
                matrix[row] = np.nan
                continue
            for family, counts in tally.counts.items():
                if columns := self._families.get(family):
                    total = sum(counts.values())
                    for member, count in counts.items():
                        if member in columns:
                            places.append(row * width + columns[member])
                            shares.append(100 * count / total)
        matrix.put(places, shares)
        if rows := [row for row, tally in enumerate(tallies) if tally]:
            values = [[value(tallies[row]) for value in self._values] for row in rows]
            matrix[np.ix_(rows, self._value_columns)] = values
        return matrix
