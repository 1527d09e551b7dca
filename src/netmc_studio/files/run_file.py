"""Saving and loading. The format is described in docs/run-file.md."""

import io
import os
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from netmc_studio.errors import InputError
from netmc_studio.files import container
from netmc_studio.files.run_parts import contents_of
from netmc_studio.run import Run

# For each kind of file, the function that rebuilds what was saved from its `Contents`.
_RESTORERS = {
    "run": "netmc_studio.files.run_parts:restore",
    "kernel network": "netmc_studio.files.kernel_parts:restore",
    "laplace": "netmc_studio.files.laplace_parts:restore",
}


def save(run: Run, target: container.Target) -> None:
    """Write a run, even one that is sampling, to a stream or atomically to a path."""
    container.write(contents_of(run), target)


def to_bytes(run: Run) -> bytes:
    stream = io.BytesIO()
    save(run, stream)
    return stream.getvalue()


def load(source: container.Source, name: str = "The file") -> Any:
    """What was saved in a file, given as a path, bytes or a stream. A run goes on where it stopped.

    Messages call bytes or a stream by `name`.
    """
    if isinstance(source, str | os.PathLike):
        name = Path(source).name
    elif not isinstance(source, bytes) and not hasattr(source, "read"):
        raise InputError(f"Expected the path of a saved file, but got {type(source).__name__}.")
    contents = container.read(source, name)
    if contents.kind not in _RESTORERS:
        raise InputError(
            f"{name} holds a {contents.kind[:40]!r}, which only a newer netmc studio can open."
        )
    restore = resolve_name(_RESTORERS[contents.kind])
    with container.refusing_damage(name):
        return restore(contents)


def load_run(source: container.Source, name: str = "The file") -> Run:
    """As `load`, where only a sampler's run will do."""
    run = load(source, name)
    if not isinstance(run, Run):
        raise InputError("That file holds no sampler's run. Open it in Python, with `nm.load`.")
    return run
