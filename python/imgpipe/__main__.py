#!/usr/bin/env python3
"""The command: `python -m imgpipe`, and the script `imgpipe`, which is a copy of this file.

It finds the package without importing it, which would take longer than most runs.
"""

import os
import signal
import sys
from importlib.util import find_spec

spec = find_spec("imgpipe")
if spec is None or spec.origin is None:
    sys.exit(f"imgpipe: the package is not installed for {sys.executable}")

# Python ignores these, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

program = spec.origin.removesuffix("__init__.py") + "imgpipe"
os.execv(program, [program, *sys.argv[1:]])
