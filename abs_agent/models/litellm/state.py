"""What is known of an endpoint: shared by a process's searches, and kept beside the response cache."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from abs_agent.models.limits.limiter import AdaptiveLimiter
from abs_agent.models.litellm.listing import Listing
from abs_agent.models.litellm.traits import Traits

MOST_AT_ONCE = 256
# Servers are upgraded, and nothing tells us when one starts to accept what it used to refuse.
_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True, slots=True)
class _Record:
    version: Literal[1]
    since: float
    traits: Traits


class EndpointState:
    """Searches on any event loop may share one. A file that cannot be used only means learning again."""

    def __init__(self, identity: str, traits: Traits) -> None:
        self.traits = traits
        self.limiter = AdaptiveLimiter(MOST_AT_ONCE)
        # The identity holds an address, which may hold a password.
        self._file_name = hashlib.sha256(identity.encode()).hexdigest()[:32] + ".json"
        self._lock = threading.Lock()
        self._since: float | None = None
        self._saved: Traits | None = None

    def learn(self, change: Callable[[Traits], Traits | None]) -> bool:
        with self._lock:
            changed = change(self.traits)
            self.traits = changed or self.traits
        return changed is not None

    def begin(self, listing: Listing, folder: Path | None) -> None:
        """Start from what was stored in `folder`, or else from the price list. Only the first call counts."""
        with self._lock:
            if self._since is not None:
                return
            if record := folder and self._read(folder):
                self._since, self.traits, self._saved = record.since, record.traits, record.traits
                return
            self._since = time.time()
            most = listing.most_tokens or self.traits.most_tokens
            self.traits = replace(self.traits, may_think=listing.may_think, most_tokens=most)

    def save(self, folder: Path) -> None:
        with self._lock, suppress(OSError):
            # One long prompt should not make every later run load a large context.
            traits = replace(self.traits, context=None)
            if traits == self._saved or self._since is None:
                return
            self._saved = traits
            folder.mkdir(mode=0o700, exist_ok=True)
            draft = folder / f"{self._file_name}.{os.getpid()}"
            draft.write_bytes(_format().dump_json(_Record(1, self._since, traits)))
            draft.replace(folder / self._file_name)

    def _read(self, folder: Path) -> _Record | None:
        try:
            record = _format().validate_json((folder / self._file_name).read_bytes())
        except (OSError, ValidationError):
            return None
        return record if 0 <= time.time() - record.since < _KEPT_SECONDS else None


@cache
def _format() -> TypeAdapter[_Record]:
    return TypeAdapter(_Record)
