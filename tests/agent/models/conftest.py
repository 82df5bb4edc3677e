import os
import socket

import pytest

from tests.standin.server import Loopback


@pytest.fixture(autouse=True)
def only_stand_ins(request, monkeypatch):
    """Block, and fail the test for, any connection that is not to a stand-in. Hide the developer's keys."""
    if request.path.name == "test_local_model.py":
        yield
        return
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_AUTH_TOKEN", "_API_BASE", "_BASE_URL", "_PROXY")):
            monkeypatch.delenv(name)
    strays = []
    connect, resolve = socket.socket.connect, socket.getaddrinfo

    def check(host, port):
        if host != "127.0.0.1" or port not in Loopback.ports:
            strays.append((host, port))
            raise ConnectionRefusedError(f"tests may not reach {host}:{port}")

    def checked_connect(self, address):
        if isinstance(address, tuple):
            check(*address[:2])
        return connect(self, address)

    def checked_resolve(host, port, *rest, **options):
        check(host, port)
        return resolve(host, port, *rest, **options)

    monkeypatch.setattr(socket.socket, "connect", checked_connect)
    monkeypatch.setattr(socket, "getaddrinfo", checked_resolve)
    yield
    assert not strays
