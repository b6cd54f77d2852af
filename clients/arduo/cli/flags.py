"""Turns a command's declared options into flags."""

from argparse import ArgumentParser, _ActionsContainer
from dataclasses import MISSING, Field
from typing import Any, get_args

from arduo.options import DataOptions, LabelOptions, MethodOptions, ReadOptions, Setup
from arduo.options.commands import Command

_SECTIONS: dict[type, str] = {
    MethodOptions: "training",
    LabelOptions: "labels",
    DataOptions: "labels",
    ReadOptions: "reading files",
    Setup: "language, device and servers",
}
"""The headings of `--help`."""


def add_flags(parser: ArgumentParser, command: Command) -> None:
    sections: dict[str, _ActionsContainer] = {"": parser}
    for name, (group, field) in command.options().items():
        title = _SECTIONS.get(group, "")
        if title not in sections:
            sections[title] = parser.add_argument_group(title)
        settings = _settings(field) | dict(command.overrides.get(name, {}))
        sections[title].add_argument("--" + name.replace("_", "-"), **settings)


def _settings(field: Field[Any]) -> dict[str, Any]:
    """The arguments of `add_argument`."""
    flag = field.metadata["flag"]
    if field.type is bool:
        return {"action": "store_true", "help": flag.help}
    settings: dict[str, Any] = {}
    kinds = set(get_args(field.type) or [field.type]) - {type(None)}
    if kinds == {int}:
        settings |= {"type": int, "metavar": "N"}
    elif kinds == {float}:
        settings |= {"type": float, "metavar": "X"}

    usual = flag.usual
    if field.default is MISSING:
        settings["required"] = True
    elif field.default == ():
        settings["default"] = []  # argparse appends to a copy of it
    elif field.default is not None:
        settings["default"] = field.default
        usual = usual or str(field.default)
    settings["help"] = f"{flag.help} (default: {usual})".strip() if usual else flag.help
    return settings | dict(flag.argparse)
