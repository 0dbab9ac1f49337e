"""Starts the `inlay` command, which the package holds."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / "inlay", ["inlay", *sys.argv[1:]])


if __name__ == "__main__":
    main()
