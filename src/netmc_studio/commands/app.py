"""`netmc-studio [FILE]`: the app."""

from argparse import Namespace

from netmc_studio.gui.server import serve


def main(options: Namespace) -> None:
    serve(options.file, options.port, open_browser=not options.no_browser)
