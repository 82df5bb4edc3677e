"""The host's end of a fork's socket."""

import socket
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import anyio
import anyio.lowlevel

from abs_sandbox.kernel.values import LENGTH

T = TypeVar("T")
_CREDENTIALS = struct.Struct("iII")
_CHUNK = 2**20


class Channel:
    def __init__(self) -> None:
        self._socket, self.far_end = socket.socketpair()
        self._socket.setblocking(False)
        # An application's default time-out would otherwise make the fork's end non-blocking.
        self.far_end.setblocking(True)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)

    async def process_id(self) -> int:
        """The fork's process id, as Linux vouches for it and numbers it in the host's namespace."""
        space = socket.CMSG_SPACE(_CREDENTIALS.size)
        data, attached, _, _ = await self._when_readable(partial(self._socket.recvmsg, 1, space))
        if not data:
            raise EOFError
        return int(_CREDENTIALS.unpack(attached[0][2])[0])

    def ask_for_fork(self, descriptors: Sequence[int]) -> None:
        socket.send_fds(self._socket, [b"f"], descriptors, socket.MSG_NOSIGNAL)

    async def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._socket.send(rest, socket.MSG_NOSIGNAL) :]
            except BlockingIOError:
                await anyio.wait_writable(self._socket)

    async def receive_some(self, most: int) -> bytes:
        if data := await self._when_readable(partial(self._socket.recv, most)):
            return data
        raise EOFError

    async def receive_reply(self, largest: int) -> bytearray:
        (size,) = LENGTH.unpack(await self._receive(LENGTH.size))
        if size > largest:
            raise EOFError
        return await self._receive(size)

    async def _receive(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if data:
                await anyio.lowlevel.checkpoint()
            data += await self.receive_some(min(_CHUNK, size - len(data)))
        return data

    async def _when_readable(self, read: Callable[[], T]) -> T:
        while True:
            try:
                return read()
            except BlockingIOError:
                await anyio.wait_readable(self._socket)

    def close(self) -> None:
        if self._socket.fileno() != -1:
            anyio.notify_closing(self._socket)
        self._socket.close()
        self.far_end.close()
