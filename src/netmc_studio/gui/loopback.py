"""A Panel server that only this machine can reach."""

import signal
from collections.abc import Callable
from typing import Any

from panel.io.server import Server, get_server


def loopback_server(page: Callable[[], Any], port: int = 0, **options: Any) -> Server:
    """A server of `page()` on 127.0.0.1, not yet started. Port 0 picks a free one."""
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    server = get_server(page, port, "127.0.0.1", title="netmc studio", location=False, **options)
    if signal.getsignal(signal.SIGINT) is not on_ctrl_c:  # Panel's handler halts the event loop.
        signal.signal(signal.SIGINT, on_ctrl_c)
    # Bokeh allows only `localhost`, and the port is not known until it is bound.
    server._tornado.websocket_origins.add(f"127.0.0.1:{server.port}")
    return server
