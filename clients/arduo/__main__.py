from arduo.cli.main import program

raise SystemExit(program())
