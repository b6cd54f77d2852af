"""The options of `check` and `vocabulary`. A project's settings file can give most of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from arduo.options.declaration import comma_separated, list_option, option, path_option
from arduo.options.jobs import reader_option


@dataclass(frozen=True)
class CheckOptions:
    reader: str | None = reader_option()
    ignore: Sequence[str] = list_option(
        "rules to switch off, such as passive or long-sentence",
        "RULE,...",
        type=comma_separated,
        action="extend",
    )
    known_words: Sequence[str] = list_option(
        "words and phrases that the reader knows", "WORD,...", type=comma_separated, action="extend"
    )
    known_words_file: Sequence[str] = list_option(
        "a file of known words, one on each line; may be repeated", "FILE", action="append"
    )
    exclude: Sequence[str] = list_option(
        "files to pass over, as in .gitignore; may be repeated", "PATTERN", action="append"
    )
    config: str | None = path_option(
        "the settings file", usual="the nearest .arduo.toml, or pyproject.toml with [tool.arduo]"
    )
    no_config: bool = option(False, "use no settings file")
