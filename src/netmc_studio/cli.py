"""The `netmc-studio` command. It parses arguments, and nothing else."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from netmc_studio.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    options = _app_parser().parse_args(arguments)
    try:
        _open_app(options)
    except InputError as error:
        print(f"netmc-studio: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _app_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="netmc-studio",
        description="Design a Bayesian neural network and watch it being sampled.",
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a table to open")
    parser.add_argument(
        "--port", type=int, metavar="N", help="the port on 127.0.0.1 (default: 5006, or a free one)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    return parser


def _open_app(options: argparse.Namespace) -> None:
    from netmc_studio.gui.server import serve  # Panel is slow to import

    serve(options.file, options.port, open_browser=not options.no_browser)
