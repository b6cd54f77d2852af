"""Writes `keywords.py`, so that editors complete the API's keywords and type checkers check them."""

from dataclasses import Field, fields
from inspect import formatannotation
from pathlib import Path
from typing import Any

from arduo.options import Setup
from arduo.options.commands import COMMANDS, PYTHON_ONLY, Command

PATH = Path(__file__).with_name("keywords.py")

_HEAD = '''"""The keywords of each function of the API. Written by `python -m arduo.options.generate`."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from arduo.options.declaration import Names, PathName
'''


def source() -> str:
    commands = PYTHON_ONLY | {name: own for name, own in COMMANDS.items() if own.in_python}
    return "\n\n".join([_HEAD, *(_typed_dict(name, own) for name, own in commands.items())])


def _typed_dict(name: str, command: Command) -> str:
    options = {key: own for key, (_, own) in command.options().items()}
    for key in command.positional:
        del options[key]
    base = "TypedDict"
    shared = [own.name for own in fields(Setup)]
    if name != "client" and options.keys() >= set(shared):
        base = "ClientKeywords"
        options = {key: own for key, own in options.items() if key not in shared}
    lines = [f"    {key}: {_keyword_type(own)}\n" for key, own in options.items()]
    return f"class {name.title()}Keywords({base}, total=False):\n" + "".join(
        lines or ["    pass\n"]
    )


def _keyword_type(own: Field[Any]) -> str:
    flag = own.metadata["flag"]
    if flag.keyword_type:
        return str(flag.keyword_type)
    if "choices" not in flag.argparse:
        return formatannotation(own.type).replace("collections.abc.", "")
    choices = ", ".join(f'"{choice}"' for choice in flag.argparse["choices"])
    return f"Literal[{choices}] | None" if own.default is None else f"Literal[{choices}]"


if __name__ == "__main__":
    PATH.write_text(source(), "utf-8")
