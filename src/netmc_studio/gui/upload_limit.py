"""The largest upload that the server allows the page whose callback is running."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import panel as pn

_by_page: WeakKeyDictionary[Any, Callable[[], int]] = WeakKeyDictionary()


def limit_uploads(most_bytes: Callable[[], int]) -> None:
    page = pn.state.curdoc
    _by_page[page] = most_bytes
    pn.state.on_session_destroyed(lambda _: _by_page.pop(page, None))


def upload_limit(otherwise: int) -> int:
    return min(otherwise, _by_page.get(pn.state.curdoc, lambda: otherwise)())
