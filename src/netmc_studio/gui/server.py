"""Serving the app: a workspace for each visitor, which a reloaded page finds again."""

import asyncio
import contextlib
import gc
import secrets
import sys
import threading
import webbrowser
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import panel as pn
from panel.io.server import Server

from netmc_studio.errors import InputError
from netmc_studio.examples import EXAMPLES
from netmc_studio.gui.app import App, import_views
from netmc_studio.gui.loopback import loopback_server
from netmc_studio.gui.view import as_page
from netmc_studio.opening import open_path
from netmc_studio.workspace import Workspace

DEFAULT_PORT = 5006
SECONDS_UNTIL_ABANDONED = 15.0
MAX_ABANDONED_WORKSPACES = 8
_COOKIE = "netmc-visitor"


class Visitors:
    """The workspaces on one server, by a random name that each browser holds in a cookie."""

    def __init__(self, new_workspace: Callable[[], Workspace] | None = None) -> None:
        self._new_workspace = new_workspace or (lambda: Workspace(EXAMPLES[0].setup()))
        self.workspaces: dict[str, Workspace] = {}  # the latest to arrive or leave is last
        self._open_pages: Counter[str] = Counter()
        self._apps: set[App] = set()

    def page(self) -> pn.Template:
        name = pn.state.cookies.get(_COOKIE) or secrets.token_urlsafe()
        app = App(self.arrive(name))
        self._apps.add(app)

        def leave(_session: object) -> None:
            self._apps.discard(app)
            app.close()
            self.leave(name)

        pn.state.on_session_destroyed(leave)
        return as_page(app.panel, cookie=f"{_COOKIE}={name}; SameSite=Strict")

    def arrive(self, name: str) -> Workspace:
        known = self.workspaces.pop(name, None)
        self.workspaces[name] = known or self._new_workspace()
        self._open_pages[name] += 1
        return self.workspaces[name]

    def leave(self, name: str) -> None:
        """When a visitor's last page goes, their sampler stops and their work waits for them."""
        self._open_pages -= Counter([name])
        if name in self._open_pages:
            return
        workspace = self.workspaces.pop(name)
        workspace.runner.pause()
        if workspace.started or workspace.revision:
            self.workspaces[name] = workspace
        abandoned = [other for other in self.workspaces if other not in self._open_pages]
        for other in abandoned[:-MAX_ABANDONED_WORKSPACES]:
            del self.workspaces[other]

    def close(self) -> None:
        """Stop all work in the background, so that the process can end."""
        for app in list(self._apps):
            app.close_views()
        for workspace in list(self.workspaces.values()):
            workspace.runner.pause()


def make_server(visitors: Visitors, port: int = 0) -> Server:
    return loopback_server(
        lambda: visitors.page(),  # Panel takes a function, but not a method
        port,
        check_unused_sessions_milliseconds=1000,
        unused_session_lifetime_milliseconds=int(SECONDS_UNTIL_ABANDONED * 1000),
    )


def serve(file: Path | None = None, port: int | None = None, open_browser: bool = True) -> None:
    """Serve the app, on an example or on what is in `file`, until Ctrl-C."""
    visitors = Visitors(None if file is None else open_path(file).new_workspace)
    # The sampler's threads and the server wait for the interpreter this long, and often.
    sys.setswitchinterval(0.001)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(_serve(visitors, port, open_browser))
    finally:
        visitors.close()


async def _serve(visitors: Visitors, port: int | None, open_browser: bool) -> None:
    try:
        server = make_server(visitors, DEFAULT_PORT if port is None else port)
    except (OSError, OverflowError) as error:
        if port is not None:
            raise InputError(f"Port {port} cannot be used: {error}") from None
        server = make_server(visitors)
    server.start()
    address = f"http://127.0.0.1:{server.port}/"
    print(f"netmc studio is at {address}  (Ctrl-C ends it)", flush=True)
    if open_browser:
        # Some browsers return only when they close.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    _import_while_the_browser_starts()
    await asyncio.Event().wait()


def _import_while_the_browser_starts() -> None:
    # Collecting garbage among a million objects that last for ever would slow this, and later
    # would stall the page.
    gc.disable()
    import_views()
    gc.freeze()
    gc.enable()
