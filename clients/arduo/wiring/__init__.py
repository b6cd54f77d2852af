"""Puts services together: in this process, behind addresses, or as a server.

This is the one package of `arduo` that imports `arduo_services`, and it does so only on use.
"""

from typing import TYPE_CHECKING

from arduo.options import PORTS, ServeOptions, Setup
from arduo.wiring.model_files import export_to_file, import_from_file
from arduo.wiring.services import Services
from arduo.wiring.serving import json_log, start_http_server, start_server
from arduo.wiring.store import parser_files, store_root, stored_files

if TYPE_CHECKING:
    from arduo.wiring.serving import Server  # noqa: F401

__all__ = [
    "PORTS",
    "ServeOptions",
    "Services",
    "Setup",
    "export_to_file",
    "import_from_file",
    "json_log",
    "parser_files",
    "start_http_server",
    "start_server",
    "store_root",
    "stored_files",
]
