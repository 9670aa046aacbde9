"""`python -m bidzoo_app`, which is also how `torchrun` starts the command line."""

import sys

from bidzoo_app.cli import main

sys.exit(main())
