"""The app as a user starts it, but saving into a folder that is thrown away."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager


@contextmanager
def running_app(*arguments, **variables):
    """Gives its address and its process."""
    command = [sys.executable, "-m", "netmc_studio", *arguments, "--no-browser", "--port", "0"]
    with tempfile.TemporaryDirectory() as saves:
        variables = os.environ | variables | {"NETMC_AUTOSAVE": saves}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as server:
            try:
                yield re.search(r"http\S+", server.stdout.readline())[0], server
            finally:
                server.terminate()
