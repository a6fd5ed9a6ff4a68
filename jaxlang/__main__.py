import sys

from jaxlang.cli import main

if __name__ == "__main__":
    sys.exit(main())
