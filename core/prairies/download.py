"""Files from other people's servers: with timeouts, retries, resuming and a local copy."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from zipfile import BadZipFile

import requests

from stook.core.model.errors import StookError

T = TypeVar("T")

DAY = 86_400.0
_WORTH_RETRYING = {408, 416, 429, 500, 502, 503, 504}
_LONGEST_WAIT = 60


class SourceError(StookError):
    """A source that can't be reached, or whose layout is not the one expected."""


@dataclass(frozen=True)
class Request:
    """A file to download, and the name of its local copy."""

    source: str
    """Whose it is and what it holds, for messages."""
    url: str
    file: str
    query: Mapping[str, str] = field(default_factory=dict)
    keeps: float = DAY / 2
    """Seconds for which the local copy serves without asking again."""


@dataclass
class Downloader:
    folder: Path
    mirror: str | None = None
    """Stands in for every host: https://host/path is asked of MIRROR/host/path."""
    timeout: float = 120
    """Seconds that a server may stay silent."""
    pauses: tuple[float, ...] = (1, 3, 10)
    """Seconds before each further try."""
    outdated: dict[str, date] = field(default_factory=dict)
    """Sources that could not be reached, with the day of the copy that served instead."""

    def get(self, request: Request, read: Callable[[Path], T]) -> T:
        """Download and read a file. What `read` rejects never replaces the local copy."""
        copy, part = self.folder / request.file, self.folder / f"{request.file}.part"
        self.folder.mkdir(parents=True, exist_ok=True)
        if copy.exists() and (
            time.time() - copy.stat().st_mtime < request.keeps or request.source in self.outdated
        ):
            return _read(request, copy, read)
        try:
            self._download(request, part)
        except requests.RequestException as error:
            if not copy.exists():
                raise SourceError(
                    f"{request.source} could not be downloaded from {self._address(request)}: "
                    f"{_cause(error)}. What has arrived is kept, so try again later."
                ) from error
            self.outdated[request.source] = date.fromtimestamp(copy.stat().st_mtime)
            return _read(request, copy, read)
        result = _read(request, part, read)
        part.replace(copy)
        return result

    def _address(self, request: Request) -> str:
        url = urlsplit(request.url)
        return f"{self.mirror.rstrip('/')}/{url.netloc}{url.path}" if self.mirror else request.url

    def _download(self, request: Request, part: Path) -> None:
        """Download to `part`, trying again after each pause.

        urllib3's `Retry` stops once the headers are in, so it cannot resume a body that breaks off.
        """
        for pause in self.pauses:
            try:
                return self._continue(request, part)
            except requests.RequestException as error:
                answer = error.response
                if answer is not None and answer.status_code not in _WORTH_RETRYING:
                    raise
                asked = "" if answer is None else answer.headers.get("Retry-After", "")
                time.sleep(min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else pause)
        return self._continue(request, part)

    def _continue(self, request: Request, part: Path) -> None:
        """Download the rest of `part`. If the file has changed since, the server sends it whole."""
        version = part.with_suffix(".version")
        headers = {"Accept-Encoding": "identity"}  # ranges count the bytes as sent
        if part.exists() and version.exists() and (known := version.read_text("latin-1")):
            headers |= {"Range": f"bytes={part.stat().st_size}-", "If-Range": known}
        with requests.get(
            self._address(request),
            request.query,
            headers=headers,
            stream=True,
            timeout=self.timeout,
        ) as answer:
            if answer.status_code == 416:
                part.unlink(missing_ok=True)
            answer.raise_for_status()
            with part.open("ab" if answer.status_code == 206 else "wb") as stream:
                sent = answer.headers.get("ETag") or answer.headers.get("Last-Modified", "")
                version.write_text(sent, "latin-1")
                stream.writelines(answer.iter_content(2**14))
        version.unlink()


def _read(request: Request, path: Path, read: Callable[[Path], T]) -> T:
    try:
        return read(path)
    except (ValueError, LookupError, TypeError, BadZipFile) as error:
        path.replace(kept := path.with_name(f"{request.file}.unexpected"))
        cause = f"it has no {error}" if type(error) is KeyError else str(error).rstrip(".")
        raise SourceError(
            f"{request.source} seems to have changed its layout: {cause}. Its answer is in {kept}."
        ) from error


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.Timeout):
        return "the server did not answer in time"
    return "the connection failed or broke off"
