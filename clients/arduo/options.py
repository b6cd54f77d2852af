"""Sorts keyword options, which the command line and the Python API share, by what they are for."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Options = TypeVar("Options", bound="DataclassInstance")


def pick(kind: type[Options], given: Mapping[str, Any]) -> Options:
    return kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})


def names(*kinds: "type[DataclassInstance]") -> set[str]:
    return {field.name for kind in kinds for field in fields(kind)}
