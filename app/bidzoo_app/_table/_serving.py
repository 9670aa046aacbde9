"""Runs the server."""

import contextlib
import errno
import os
import socket
import threading
import warnings
import webbrowser

import uvicorn

from bidzoo import BidzooError
from bidzoo.kit import shown, whole_number
from bidzoo_app._table._api import make_app
from bidzoo_app._table._guard import is_loopback
from bidzoo_app._table._lobby import Lobby


def serve(lobby: Lobby, host: str, port: int, *, page: str, browser: bool) -> None:
    """Serves until Ctrl-C. `page` is the part of the first address that follows the slash."""
    with listen(host, port) as listener:
        if not is_loopback(host):
            warnings.warn(f"Anyone who can reach {host} can play at this table.", stacklevel=3)
        print("Setting the table. The first time, this compiles the games.", flush=True)
        lobby.warm_up()
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = (
            f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/{page}"
        )
        print(f"Take a seat at {address} (Ctrl-C stops the server)", flush=True)
        if browser:
            # Some browsers hold their caller until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            make_server(lobby, host).run([listener])


def make_server(lobby: Lobby, host: str) -> uvicorn.Server:
    app = make_app(lobby, host)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))


def listen(host: str, port: int) -> socket.socket:
    whole_number("port", port, 0, 65_535)
    if not host.strip():
        raise BidzooError("The host is empty. Leave it out to listen on this machine only.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None) or 0
        if code == errno.EADDRINUSE:
            raise BidzooError(
                f"Port {port} is in use. Choose another with --port, or any free one with --port 0."
            ) from None
        reason = os.strerror(code) if code > 0 else "no such address"
        raise BidzooError(f"Cannot listen on {shown(host)}, port {port}: {reason}.") from None
    # Connections inherit this. Without it, each small answer waits for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
