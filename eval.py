"""The same as `jaxlang eval`; see --help."""

import sys

from jaxlang.cli import main

if __name__ == "__main__":
    sys.exit(main(["eval", *sys.argv[1:]]))
