"""The model hub's listing and download routes, on loopback."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMMIT = "c" * 40
FIRST_PART = 2 << 20


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.repositories = {}
        self.requests = 0
        self.downloads = []
        """The name and first byte of each download."""
        self.fault = None
        """What happens to large files: "stall" or "drop" after FIRST_PART bytes, "damage" or "no ranges"."""
        self.claimed_size = None
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Request(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        hub = self.server
        hub.requests += 1
        path = urlsplit(self.path).path
        name, _, file = path.removeprefix("/api/models").lstrip("/").partition(f"/resolve/{COMMIT}/")
        if name not in hub.repositories:
            self.begin(401, 0, {"X-Error-Code": "RepoNotFound"})
        elif not file:
            siblings = [{"rfilename": file} for file in hub.repositories[name]]
            body = json.dumps({"id": name, "sha": COMMIT, "siblings": siblings}).encode()
            self.begin(200, len(body), {})
            self.wfile.write(body)
        else:
            with suppress(ConnectionError):
                self.send_file(file, hub.repositories[name][file])

    do_HEAD = do_GET

    def send_file(self, file, content):
        hub = self.server
        large = len(content) > FIRST_PART
        fault = hub.fault if large else None
        if self.command == "HEAD":
            headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT}
            self.begin(200, (large and hub.claimed_size) or len(content), headers)
            return
        start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.downloads.append((file, start))
        body = content[start:]
        self.begin(206 if start else 200, len(body), {})
        if fault == "damage":
            body = body[::-1]
        self.wfile.write(body[:FIRST_PART] if fault in ("stall", "drop") else body)
        if fault == "stall":
            hub.released.wait()

    def begin(self, status, length, headers):
        self.send_response(status)
        for key, value in {"Content-Length": length, **headers}.items():
            self.send_header(key, value)
        self.end_headers()
