"""Serve the models as JSON endpoints and a page."""

import argparse
import sys

from jaxlang.cli import streams
from jaxlang.cli.runtime import set_up_prediction


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help="runs or model files (default: the shipped ones)"
    )
    streams.add_bert_argument(parser)
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine alone")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 is any free one")


def run(arguments: argparse.Namespace) -> None:
    set_up_prediction()
    from jaxlang.serve import create_app
    from jaxlang.serve.server import make_server

    app = create_app(*arguments.models, bert=arguments.bert)
    server = make_server(app, arguments.host, arguments.port)
    host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
    print(f"Serving on http://{host}:{server.effective_port}", file=sys.stderr, flush=True)
    server.run()
