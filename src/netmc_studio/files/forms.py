"""Telling a table, a saved run and FBM's commands apart, by content and never by name."""

from pathlib import Path
from typing import Literal

from netmc_studio.errors import InputError
from netmc_studio.files import container
from netmc_studio.files.fbm import commands

Form = Literal["saved run", "FBM commands", "table"]


def form_of(content: bytes) -> Form:
    if container.is_container(content):
        return "saved run"
    return "FBM commands" if commands.is_command_file(content) else "table"


def beginning_of(path: Path) -> bytes:
    """Enough to tell a file's form, and more than the longest command file."""
    try:
        with path.open("rb") as stream:
            return stream.read(commands.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
