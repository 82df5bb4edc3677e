import hashlib
import json

import pytest
from aiohttp import web

from abs_agent.errors import InputError
from abs_tasks.benchmarks import find_benchmark
from abs_tasks.benchmarks.protocol import Download
from abs_tasks.benchmarks.tablebench import TableBench
from tests.standin.server import Loopback

TABLE = {"columns": ["a"], "data": [[1]]}
ROW = json.dumps({"id": "x", "qtype": "t", "qsubtype": "s", "table": TABLE, "question": "?", "answer": "1"})


class Host(Loopback):
    def __init__(self, status, text):
        self.status, self.text, self.served = status, text, 0

    async def handle(self, request):
        if request.path.endswith("/moved"):
            raise web.HTTPFound(f"{self.url}/file")
        self.served += 1
        return web.Response(status=self.status, text=self.text)


def test_the_authors_file_is_downloaded_once(monkeypatch):
    with Host(200, ROW) as host:
        source = Download(f"{host.url}/moved", "t.jsonl", hashlib.sha256(ROW.encode()).hexdigest())
        monkeypatch.setattr(TableBench, "download", source)
        paths = {find_benchmark("tablebench", None)[1] for _ in range(2)}
    assert [path.read_text() for path in paths] == [ROW] and host.served == 1


@pytest.mark.parametrize(
    ("status", "text", "sha256", "cause"),
    [
        (404, "", None, "404"),
        (200, "<html>Sign in</html>", None, "not a TableBench"),
        (200, ROW, "0", "checksum"),
    ],
)
def test_a_failed_download_keeps_nothing_and_says_how_to_supply_the_file(
    monkeypatch, tmp_path, status, text, sha256, cause
):
    monkeypatch.setenv("ABS_CACHE_DIR", str(tmp_path))
    with Host(status, text) as host:
        monkeypatch.setattr(TableBench, "download", Download(f"{host.url}/file", "t.jsonl", sha256))
        with pytest.raises(InputError, match=f"{cause}.*Save {host.url}/file and pass it with --data"):
            find_benchmark("tablebench", None)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
