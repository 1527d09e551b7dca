import re
import signal
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from netmc_studio.cli import main
from netmc_studio.gui.server import MAX_ABANDONED_WORKSPACES, Visitors, make_server


def test_the_server_listens_on_loopback_only(serve):
    servers = []
    serve(lambda: servers.append(make_server(Visitors())) or servers[0])
    assert [bound.getsockname()[0] for bound in servers[0]._http._sockets.values()] == ["127.0.0.1"]


def test_only_so_many_abandoned_workspaces_wait():
    visitors = Visitors()
    visitors.arrive("present")
    for name in map(str, range(MAX_ABANDONED_WORKSPACES + 1)):
        visitors.arrive(name).edit(seed=2)
        visitors.leave(name)
    visitors.arrive("did nothing")
    visitors.leave("did nothing")
    assert set(visitors.workspaces) == {
        "present",
        *map(str, range(1, MAX_ABANDONED_WORKSPACES + 1)),
    }


def test_a_busy_port_and_a_missing_file_are_explained(capsys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "cannot be used" in capsys.readouterr().err
    assert main([str(tmp_path / "absent.csv"), "--no-browser"]) == 2
    assert "absent.csv" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to a child as a signal")
def test_the_command_opens_a_file_and_ctrl_c_ends_it_while_sampling(visit, tmp_path):
    (tmp_path / "t.csv").write_text(
        "dose,effect\n" + "".join(f"{i % 7},{i}.5\n" for i in range(30))
    )
    command = [
        sys.executable,
        "-m",
        "netmc_studio",
        tmp_path / "t.csv",
        "--no-browser",
        "--port",
        "0",
    ]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    )
    try:
        page = visit(re.search(r"http\S+", process.stdout.readline())[0])
        expect(page.get_by_text("effect").first).to_be_attached()
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text(re.compile(r"^Iteration [1-9]"))).to_be_visible()
        page.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    finally:
        process.kill()
        process.stdout.close()
