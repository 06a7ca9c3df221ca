from tieout_cli.main import main

raise SystemExit(main())
