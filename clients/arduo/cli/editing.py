"""The `edit` command."""

import signal
import threading
import webbrowser
from argparse import Namespace
from collections.abc import Callable

from arduo.editor.server import serving_editor
from arduo.options import CheckOptions, EditOptions, ReadOptions, Setup, pick
from arduo.readers.project import read_project
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.v1.regression_pb2 import CheckRequest, ScoreInput


def run_edit(args: Namespace, say: Callable[[str], None]) -> None:
    options = pick(EditOptions, vars(args))
    project = read_project(pick(CheckOptions, vars(args)), [args.file] if args.file else [])
    services = Services(pick(Setup, vars(args)))
    encoding = pick(ReadOptions, vars(args)).encoding
    with serving_editor(services, project, args.file, encoding, options.port) as addresses:
        # This loads the models, and refuses wrong settings while the user still looks here.
        trial = CheckRequest(
            inputs=[ScoreInput(text="We commence.")], ignored_rules=project.ignored_rules
        )
        list(services.regression.check(trial, Call()))

        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        say(f"the editor is at {addresses.lasting}")
        say("Ctrl+C stops it")
        if not options.no_browser:
            # Some browsers' commands return only when their window closes.
            threading.Thread(
                target=webbrowser.open, args=[addresses.single_use], daemon=True
            ).start()
        while not stopping.wait(0.2):  # a signal that another thread takes does not end a wait
            pass
