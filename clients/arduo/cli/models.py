"""The `models` command."""

import json
from argparse import Namespace
from pathlib import Path

from arduo.cli.commands import Say, emit
from arduo.jobs import models
from arduo.options import Setup, pick
from arduo.wiring import Services
from arduo_api.errors import ArduoError, Reason


def run_models(args: Namespace, say: Say) -> None:
    _check(args)
    services = Services(pick(Setup, vars(args)))
    if args.action == "remove":
        models.remove_model(services, args.subject)
        say(f"removed {args.subject}")
    elif args.action == "show":
        print(json.dumps(models.show_model(services, args.subject), indent=2))
    elif args.action == "export":
        for note in models.export_model(services, args.subject, args.output):
            say(note)
        say(f"wrote {args.subject} to {args.output} ({args.output.stat().st_size:,} bytes)")
    elif args.action == "import":
        manifest = models.import_model(services, Path(args.subject), args.name, args.replace)
        for note in manifest["notes"]:
            say(note)
        say(f"imported the {manifest['kind']} {manifest['name']} ({manifest['fingerprint']})")
    else:
        rows = [tuple(own[name] for name in models.COLUMNS) for own in models.list_models(services)]
        emit(args, models.COLUMNS, [rows])


def _check(args: Namespace) -> None:
    cause = None
    if args.action == "list" and args.subject:
        cause = "takes no name"
    elif args.action != "list" and not args.subject:
        cause = "needs a file" if args.action == "import" else "needs a model's name"
    elif args.action == "export" and not args.output:
        cause = "needs -o FILE"
    elif args.action != "export" and args.output:
        cause = "takes no -o"
    elif args.action != "import" and (args.name or args.replace):
        cause = "takes no --name or --replace"
    if cause:
        raise ArduoError(Reason.BAD_REQUEST, f"`arduo models {args.action}` {cause}")
