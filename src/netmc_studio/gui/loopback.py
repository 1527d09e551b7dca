"""A Panel server that only this machine can reach."""

from collections.abc import Callable
from typing import Any

from panel.io.server import Server, get_server


def loopback_server(page: Callable[[], Any], port: int = 0, **options: Any) -> Server:
    """A server of `page()` on 127.0.0.1, not yet started. Port 0 picks a free one."""
    server = get_server(page, port, "127.0.0.1", title="netmc studio", location=False, **options)
    # Bokeh allows only `localhost`, and the port is not known until it is bound.
    server._tornado.websocket_origins.add(f"127.0.0.1:{server.port}")
    return server
