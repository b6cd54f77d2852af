from arduo.cli.main import main

raise SystemExit(main())
