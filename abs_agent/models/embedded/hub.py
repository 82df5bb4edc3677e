"""Listing and downloading a hub repository. Runs in the worker."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub as hf
import tenacity
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from abs_agent.errors import ProviderError, UnknownModel

_CHUNK = 1 << 20
_PATIENCE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class HubFile:
    name: str
    """Its path in the repository."""
    url: str
    """Its address at the listed commit."""
    size: int
    """In bytes."""
    etag: str
    """Names the content; for a large file it is the SHA-256."""
    path: Path
    """Where it is once whole: in the user's hub cache if it was there already, or else in our folder."""

    @property
    def part(self) -> Path:
        return self.path.with_suffix(".part")

    @property
    def missing(self) -> int:
        """How many bytes are still to come."""
        if self.path.exists():
            return 0
        return max(0, self.size - (self.part.stat().st_size if self.part.exists() else 0))


@dataclass(frozen=True, slots=True)
class Repository:
    name: str
    """As `owner/name`."""
    commit: str | None
    """Every file comes from this one commit."""
    files: Sequence[str]
    """The paths that it holds."""

    @classmethod
    def look_up(cls, name: str) -> "Repository":
        try:
            listing = hf.HfApi().model_info(name, timeout=_PATIENCE_SECONDS)
        except Exception as error:
            # The hub answers 401 for a name that it does not know, and mirrors answer 403.
            refused = _status(error) in (401, 403, 404) and not isinstance(error, GatedRepoError)
            if refused or isinstance(error, HFValidationError):
                raise UnknownModel(
                    f"The hub has no model {name} that you may read. "
                    "Check the name, or set HF_TOKEN if it is private."
                ) from error
            raise _failure(name, error) from error
        return cls(name, listing.sha, [file.rfilename for file in listing.siblings or []])

    def describe(self, file: str, folder: Path) -> HubFile:
        url = hf.hf_hub_url(self.name, file, revision=self.commit)
        try:
            about = hf.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
        except Exception as error:
            raise _failure(self.name, error) from error
        if about.size is None or about.etag is None:
            raise ProviderError(
                f"The hub gave no size or checksum for {file} of {self.name}. Try again later."
            )
        cached = hf.try_to_load_from_cache(self.name, file, revision=self.commit)
        # Named by content, so that a part of an older revision is never continued.
        ours = folder / hashlib.sha256(f"{file} {about.etag}".encode()).hexdigest()[:24]
        return HubFile(file, url, about.size, about.etag, Path(cached) if isinstance(cached, str) else ours)

    def download(self, file: HubFile, arrived: Callable[[], None] = lambda: None) -> Path:
        if file.path.exists():
            return file.path
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(4),
            wait=tenacity.wait_exponential(multiplier=0.25),
            reraise=True,
        )
        try:
            sha256 = retrying(_continue, file, arrived)
        except Exception as error:
            raise _failure(self.name, error) from error
        wrong_hash = re.fullmatch("[0-9a-f]{64}", file.etag) and sha256 != file.etag
        if wrong_hash or file.part.stat().st_size != file.size:
            file.part.unlink()
            raise ProviderError(
                f"{file.name} of {self.name} arrived damaged. Run again to download it afresh."
            )
        return file.part.replace(file.path)


def _continue(file: HubFile, arrived: Callable[[], None]) -> str:
    """Append the rest of the file to its part, and return the hash of the whole.

    hf_hub_download would start a 5 GB file from nothing after every interruption.
    """
    with file.part.open("a+b") as part:
        part.seek(0)
        digest = hashlib.file_digest(part, "sha256")
        if part.tell() >= file.size:
            return digest.hexdigest()
        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        if part.tell():
            headers["Range"] = f"bytes={part.tell()}-"
        with hf.get_session().stream(
            "GET",
            file.url,
            headers=headers,
            follow_redirects=True,
            timeout=hf.constants.HF_HUB_DOWNLOAD_TIMEOUT,
        ) as response:
            hf_raise_for_status(response)
            if response.status_code != 206:
                part.truncate(0)
                digest = hashlib.sha256()
            for chunk in response.iter_bytes(_CHUNK):
                part.write(chunk)
                digest.update(chunk)
                arrived()
    if file.missing:
        raise ConnectionError("the connection closed early")
    return digest.hexdigest()


def _status(error: BaseException) -> int | None:
    return error.response.status_code if isinstance(error, HfHubHTTPError) else None


def _may_pass(error: BaseException) -> bool:
    status = _status(error)
    return status is None or status in (408, 429) or status >= 500


def _failure(name: str, error: Exception) -> Exception:
    if isinstance(error, GatedRepoError):
        return ProviderError(f"{name} is gated. Accept its terms on the hub, and set HF_TOKEN.")
    cause = f"HTTP {_status(error)}" if _status(error) else str(error).strip().partition("\n")[0]
    return ProviderError(
        f"Could not download {name} ({cause or type(error).__name__}). "
        "Check the connection and run again; what has arrived is kept."
    )
