"""Finds, fetches and loads Stanza's models, and says why when it cannot."""

import json
import logging
from pathlib import Path
from typing import Any

import stanza
from stanza.models.common.constant import lcode2lang
from stanza.resources.common import DEFAULT_MODEL_DIR

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.languages import check_language_tag, is_traditional_chinese, language_code

ANNOTATORS = "pos,lemma,depparse"
DEFAULT_FOLDER = Path(DEFAULT_MODEL_DIR)


def stanza_language(tag: str, folder: Path) -> str:
    """Stanza's own name for the language: "zh-hant" for "zh-TW", and "tl" for "fil"."""
    check_language_tag(tag)
    present = sorted(path.parent.name for path in folder.glob("*/tokenize"))
    wanted = language_code(tag), is_traditional_chinese(tag)
    for names in (present, list(lcode2lang)):
        if tag.lower() in names:
            return tag.lower()
        for name in names:
            if (language_code(name), is_traditional_chinese(name)) == wanted:
                return name
    return language_code(tag)


def load_pipeline(language: str, folder: Path, download: bool) -> Any:
    """Connects to nothing unless `download` is set."""
    logging.getLogger("stanza").setLevel(logging.CRITICAL)  # its failures are raised
    # Stanza adds "mwt" by itself only for the languages that it publishes.
    multiword = "mwt," if (folder / language / "mwt").is_dir() else ""
    try:
        return stanza.Pipeline(
            language,
            dir=str(folder),
            processors=f"tokenize,{multiword}{ANNOTATORS}",
            download_method="reuse_resources" if download else None,
            allow_unknown_language=True,
        )
    except Exception as error:  # from the network, torch's loader, or Stanza's own checks
        models = f"Stanza's models for {quoted(language)}"
        if download and _is_unpublished(language, folder):
            cause = f"{models} are not in {folder}, and its resources.json lists none to fetch"
            raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause) from None
        if download:
            cause = f"cannot fetch {models}: {_first_cause(error)}"
            raise ArduoError(Reason.UNAVAILABLE, cause) from None
        if isinstance(error, FileNotFoundError):
            cause = f"{models} are not in {folder}; add --download to fetch them"
            raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause) from None
        raise ArduoError(Reason.BAD_MODEL, f"cannot load {models}: {_first_cause(error)}") from None


def _is_unpublished(language: str, folder: Path) -> bool:
    try:
        return language not in json.loads((folder / "resources.json").read_bytes())
    except (OSError, ValueError):  # the list itself did not arrive
        return False


def _first_cause(error: BaseException) -> str:
    """The hub's client reports a refused connection as a missing file, raised from the real one."""
    while cause := error.__cause__ or error.__context__:
        if getattr(error, "response", None) is not None:  # the server's own answer
            break
        error = cause
    message = str(error).strip().partition("\n")[0] or type(error).__name__
    if message.startswith("md5 for"):
        return f"the server sent something other than the model ({message})"
    if isinstance(error, json.JSONDecodeError):
        return f"resources.json is damaged, so delete it and try again ({message})"
    return message
