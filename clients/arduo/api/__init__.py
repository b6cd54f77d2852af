"""The Python API. It mirrors the commands, and their options are its keyword arguments."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from arduo.api.client import Client as Client
from arduo.api.client import shared_client
from arduo.options import ReadOptions, ServeOptions, Setup, keywords, pick
from arduo.options.commands import COMMANDS, CONNECT
from arduo.options.declaration import Names, PathName
from arduo.readers.paths import read_paths
from arduo.wiring import start_server
from arduo_api.errors import ArduoError, Reason

if TYPE_CHECKING:
    from arduo.wiring import Server  # type: ignore[attr-defined]


def connect(address: str, **options: Unpack[keywords.ConnectKeywords]) -> Client:
    """A client of the server at HOST:PORT. The options are those of TLS and the token."""
    CONNECT.check_keywords(options)
    return Client(server=address, **options)


def prose(
    path: PathName, format: str | None = None, encoding: str = "utf-8", whole_page: bool = False
) -> str:
    """The text that is scored in a document, and that its offsets index."""
    reading = ReadOptions(format=format, encoding=encoding, whole_page=whole_page)
    item, *others = read_paths([Path(path)], reading, targets=False).items
    if item.error or others or item.sentences:
        raise item.error or ArduoError(Reason.BAD_INPUT, f"{path} is not one document of prose")
    return item.text


def serve(
    process: str = "all",
    host: str | None = None,
    port: int | None = None,
    insecure: bool = False,
    encoder: Names = (),
    **options: Unpack[keywords.ServeKeywords],
) -> Server:
    """Starts a server in the background. It has an `address`, and `stop()`s at the end of `with`."""
    COMMANDS["serve"].check_keywords(options)
    given = dict(options, process=process, host=host, port=port, insecure=insecure, encoder=encoder)
    return start_server(pick(ServeOptions, given), pick(Setup, given))


# The package's functions are the methods of one client, which loads nothing until it is used.
_default = shared_client(Setup())
score = _default.score
write_report = _default.write_report
check = _default.check
vocabulary = _default.vocabulary
compare = _default.compare
rank = _default.rank
parse = _default.parse
profile = _default.profile
embed = _default.embed
train = _default.train
finetune = _default.finetune
evaluate = _default.evaluate
correlate = _default.correlate
probe = _default.probe
run_batch = _default.batch
models = _default.models
show_model = _default.show_model
remove_model = _default.remove_model
export_model = _default.export_model
import_model = _default.import_model
