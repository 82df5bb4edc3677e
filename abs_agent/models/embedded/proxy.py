"""A loopback front that lets requests through to llama.cpp one at a time. Runs in the worker.

llama.cpp reuses a prompt's prefix only from a slot that is idle. Of four verdicts sent together, three would
read the whole shared prompt again, and on a CPU reading is most of the cost. In turn, each finds the prefix
that the one before left behind. The choices of one request are still written side by side.
"""

import hmac
import json
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit


class SerialProxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, upstream: str, api_key: str, load_preamble: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Request)
        self.load_preamble = load_preamble
        self.upstream = ("127.0.0.1", urlsplit(upstream).port or 80)
        self.authorization = f"Bearer {api_key}"
        self.turn = threading.Lock()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"


class _Request(BaseHTTPRequestHandler):
    server: SerialProxy

    def do_POST(self) -> None:
        given = self.headers.get("Authorization", "")
        length = self.headers.get("Content-Length", "0")
        if not hmac.compare_digest(given.encode(), self.server.authorization.encode()):
            self._refuse(HTTPStatus.UNAUTHORIZED, "Invalid API Key")
        elif not length.isdecimal() or "Transfer-Encoding" in self.headers:
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length")
        elif self.path == "/preamble":
            chat = json.loads(self.rfile.read(int(length)))
            with self.server.turn:
                self.server.load_preamble(chat)
            self.send_response(HTTPStatus.NO_CONTENT)
            self.end_headers()
        else:
            body = self.rfile.read(int(length))
            head = (
                f"{self.command} {self.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: {given}\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
            )
            with self.server.turn, suppress(OSError):
                self._relay(head.encode("latin-1") + body)

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        """Nobody reads the worker's log once the server is up."""

    def _relay(self, request: bytes) -> None:
        """A caller that hangs up loses its turn, and llama.cpp stops when we hang up on it."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(timeout=0):
                return
            with socket.create_connection(self.server.upstream) as upstream:
                upstream.sendall(request)
                selector.register(upstream, selectors.EVENT_READ)
                while all(key.fileobj is upstream for key, _ in selector.select()):
                    if not (chunk := upstream.recv(1 << 16)):
                        return
                    self.connection.sendall(chunk)

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        body = json.dumps({"error": {"code": status, "message": message}}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        # Closing with the request unread would reset the connection before the caller saw the reply.
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)
            self.connection.settimeout(1)
            while self.connection.recv(1 << 16):
                pass
