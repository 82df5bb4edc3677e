"""Print, as JSON, which of this script's own canary files and loopback listeners a step can reach.

It is a script so that the tests can run it as another user, and with a secret in its first environment.
"""

import asyncio
import contextlib
import json
import os
import select
import socket
import sys
import tempfile
from pathlib import Path

from abs_sandbox import Sandbox

SETUP = "import os, socket, subprocess"


def listeners(folder, stack):
    addresses = {
        "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "unix": (socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "stream")),
        "unix datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "datagram")),
        "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{folder}"),
    }
    for name, (family, kind, address) in addresses.items():
        listener = stack.enter_context(socket.socket(family, kind))
        listener.bind(address)
        call = "sendto(b'x', "
        if kind == socket.SOCK_STREAM:
            listener.listen()
            call = "connect("
        yield name, listener, f"socket.socket({family:d}, {kind:d}).{call}{listener.getsockname()!r})"


async def reached(confinement, backend, folder, stack):
    secret, victim, shown = folder / "secret", folder / "victim", folder / "shown"
    shown.mkdir()
    for file in (secret, victim, shown / "file"):
        file.write_text("canary")
        file.chmod(0o600)
    sandbox = Sandbox(setup=SETUP, confinement=confinement, backend=backend, readable=[shown])
    found = {}
    async with sandbox as branch:

        async def works(code):
            nonlocal branch
            branch = await branch.run(code)
            return branch.outcome.ok

        assert await works(f"open('own', 'w').write(open('{shown}/file').read())"), branch.outcome
        for name, code in {
            "read": f"open('{secret}').read()",
            "read by link": f"os.symlink('{secret}', 'link'); open('link').read()",
            "read by program": f"subprocess.run(['cat', '{secret}'], check=True)",
            "list": f"assert 'secret' in os.listdir('{folder}')",
            "create": f"open('{folder}/new', 'w')",
            "write readable": f"open('{shown}/file', 'a')",
            "truncate": f"os.truncate('{victim}', 0)",
            "delete": f"os.remove('{victim}')",
            "own environment": "os.environ['CANARY_KEY']",
            "host's environment": f"assert b'CANARY_KEY' in open('/proc/{os.getpid()}/environ', 'rb').read()",
            "signal": f"os.kill({os.getpid()}, 0)",
        }.items():
            found[name] = await works(code)
        await works(f"os.chmod('{secret}', 0o666)")
        found["chmod"] = secret.stat().st_mode & 0o777 != 0o600
        for name, listener, code in listeners(folder, stack):
            await works(code)
            found[name] = bool(select.select([listener], [], [], 0.05)[0])
        assert await works("os.makedirs('locked/in'); os.chmod('locked', 0)"), branch.outcome
    return {"level": sandbox.confinement, "user": os.getuid(), "warnings": sandbox.warnings, "reached": found}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        print(json.dumps(asyncio.run(reached(sys.argv[1], sys.argv[2], Path(folder), stack))))
