"""The same as `jaxlang train`; see --help."""

import sys

from jaxlang.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
