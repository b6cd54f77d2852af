"""The `serve` command. It imports no reader, so that a service's image can do without their libraries."""

import logging
import signal
import threading
from argparse import Namespace
from collections.abc import Callable

from arduo.options import ServeOptions, Setup, pick
from arduo.wiring import json_log, start_server


def run_serve(args: Namespace, say: Callable[[str], None]) -> None:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with start_server(pick(ServeOptions, vars(args)), pick(Setup, vars(args))) as server:
        say(f"serving {args.process} on {server.address}")
        for name, address in (
            ("HTTP", server.http_url),
            ("health", server.health_address),
            ("metrics", server.metrics_address),
        ):
            if address:
                say(f"{name} on {address}")
        log = logging.getLogger("arduo")
        log.setLevel(args.log.upper())
        log.addHandler(json_log())
        while not stopping.wait(0.2):  # a signal that another thread takes does not end a wait
            pass
