"""An HTTP server on loopback, in a thread of its own so that sync tests and subprocesses can use it."""

import asyncio
import socket
import threading
import uuid
from typing import ClassVar

from aiohttp import web


class Loopback:
    """A subclass writes `handle`. An exception there fails the test when the server is left."""

    ports: ClassVar[set[int]] = set()
    """Every port that a stand-in of this process has had."""

    async def handle(self, request):
        raise NotImplementedError

    def __enter__(self):
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.port = self._socket.getsockname()[1]
        self.ports.add(self.port)
        # Ports are reused, and what was learnt about one server must not be taken for the next.
        self.url = f"http://127.0.0.1:{self.port}/{uuid.uuid4().hex[:8]}"
        self._errors = []
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()
        if self._errors:
            raise self._errors[0]

    @property
    def connections(self):
        """How many clients are connected now."""
        return len(self._runner.server.connections)

    async def _serve(self, ready):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/{path:.*}", self._guarded)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, backlog=2048).start()
        ready.set()
        await self._done.wait()
        await self._runner.cleanup()

    async def _guarded(self, request):
        try:
            return await self.handle(request)
        except (web.HTTPException, ConnectionError):
            raise
        except Exception as error:
            self._errors.append(error)
            return web.json_response({"error": {"message": f"The stand-in broke: {error!r}"}}, status=401)
