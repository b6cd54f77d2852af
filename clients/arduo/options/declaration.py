"""How an option is declared, and how its value is taken from flags or keywords."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Options = TypeVar("Options", bound="DataclassInstance")

PathName = str | PathLike[str]
Names = PathName | Sequence[PathName]
"""One name may stand for a list of them."""


@dataclass(frozen=True)
class Flag:
    """What is declared of an option, beside its field's name, type and default."""

    help: str
    usual: str
    """What the help gives as the default, where the field's default leaves it to a service."""
    keyword_type: str
    """Where the Python API takes more kinds of value than the field holds."""
    convert: Callable[[Any], Any] | None
    """From any of those kinds to the field's."""
    argparse: Mapping[str, Any]
    """Further arguments of `add_argument`."""


def option(
    default: Any,
    help: str,
    *,
    usual: str = "",
    keyword_type: str = "",
    convert: Callable[[Any], Any] | None = None,
    **argparse: Any,
) -> Any:
    """A field that is also a flag and a keyword. With `MISSING` as default, it is required."""
    flag = Flag(help, usual, keyword_type, convert, argparse)
    return field(default=default, metadata={"flag": flag}, kw_only=default is MISSING)


def list_option(help: str, metavar: str, *, usual: str = "", **argparse: Any) -> Any:
    """Given as `--flag A B`, which may be repeated, unless `argparse` says otherwise."""
    argparse = argparse or {"nargs": "+", "action": "extend"}
    return option(
        (), help, usual=usual, keyword_type="Names", convert=listed, metavar=metavar, **argparse
    )


def path_option(help: str, metavar: str = "FILE", *, usual: str = "") -> Any:
    return option(None, help, usual=usual, keyword_type="PathName | None", metavar=metavar)


def listed(value: PathName | Iterable[object]) -> tuple[str, ...]:
    if isinstance(value, str | PathLike):
        return (fspath(value),)
    return tuple(map(str, value))


def comma_separated(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def pick(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """One class of options, out of all that were given. None stands for the default."""
    values = {}
    for own in fields(kind):
        value = given.get(own.name)
        if value is None:
            continue
        flag = own.metadata.get("flag")
        if flag and flag.convert:
            value = flag.convert(value)
        elif isinstance(value, PathLike):
            value = fspath(value)
        values[own.name] = value
    return kind(**values)
