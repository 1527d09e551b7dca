from netmc_studio.cli import main

raise SystemExit(main())
