"""Lays tallies out as a matrix with named columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Numbers
from arduo_api.limits import PIECE_BYTES
from arduo_api.v1.tree_pb2 import LabelSet
from arduo_services.syntax.profile.catalogue import Feature
from arduo_services.syntax.profile.tally import MAX_COLUMNS, Tally, morphology, too_many_columns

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


class Table:
    def __init__(self, features: Sequence[Feature], members: Members) -> None:
        self.columns: list[str] = []
        self._values: dict[int, Callable[[Tally], Numbers]] = {}
        self._families: dict[str, dict[str, int]] = {}
        for feature in features:
            if feature.value:
                self._values[len(self.columns)] = feature.value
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
            raise too_many_columns()

    def matrix(self, tally: Tally) -> NDArray[np.float64]:
        """[rows, columns]."""
        matrix = np.zeros((len(self.columns), tally.rows))
        for column, value in self._values.items():
            matrix[column] = value(tally)
        for family, columns in self._families.items():
            counts = tally.families[family]
            if shown := [member for member in counts if member in columns]:
                shares = 100 * np.array([counts[member] for member in shown])
                matrix[[columns[member] for member in shown]] = shares / tally.total(family).clip(1)
        return matrix.T
