"""Files from other people's servers: with timeouts, pacing, retries, resuming and a local copy."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from zipfile import BadZipFile

import requests

from stook.core.compute.work import LOCAL, Work
from stook.core.model.errors import StookError

T = TypeVar("T")

DAY = 86_400.0
_WORTH_RETRYING = {408, 416, 500, 502, 503, 504}
_TOO_MANY = 429
_MINUTE = 60.0
_PATIENCE = 15 * _MINUTE
"""The longest that one file waits for a rate limit to pass."""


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
    pace: float = 0
    """The fewest seconds from one request to this source to the next."""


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
    _next_turn: dict[str, float] = field(default_factory=dict)
    """By source, the clock's time from which it may be asked again."""

    def age(self, request: Request) -> float:
        """Seconds since the local copy was made; infinite if there is none."""
        copy = self.folder / request.file
        return time.time() - copy.stat().st_mtime if copy.exists() else math.inf

    def get(self, request: Request, read: Callable[[Path], T], work: Work = LOCAL) -> T:
        """Download and read a file. What `read` rejects never replaces the local copy."""
        copy, part = self.folder / request.file, self.folder / f"{request.file}.part"
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.age(request) < request.keeps or (copy.exists() and request.source in self.outdated):
            return _read(request, copy, read)
        try:
            self._download(request, part, work)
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

    def _download(self, request: Request, part: Path, work: Work) -> None:
        """Download to `part`, trying again after each pause, and waiting out a rate limit.

        urllib3's `Retry` stops once the headers are in, so it cannot resume a body that breaks off.
        """
        pauses, patience = list(self.pauses), _PATIENCE
        while True:
            _wait(self._next_turn.get(request.source, 0) - time.monotonic(), work)
            self._next_turn[request.source] = time.monotonic() + request.pace
            try:
                return self._continue(request, part)
            except requests.RequestException as error:
                status = None if error.response is None else error.response.status_code
                asked = _retry_after(error.response)
                if status == _TOO_MANY:
                    pause = _MINUTE if asked is None else max(asked, 1)
                    if (patience := patience - pause) < 0:
                        raise
                    _wait(pause, work, f"{request.source} asks for a pause")
                elif pauses and status in (None, *_WORTH_RETRYING):
                    usual = pauses.pop(0)
                    _wait(min(asked or usual, _MINUTE), work)
                else:
                    raise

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


def _wait(seconds: float, work: Work, why: str = "") -> None:
    """Sleep, reporting every second, so that a job can be cancelled meanwhile."""
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        work.progress(why and f"{why} of {math.ceil(left)} s", 0)
        time.sleep(min(left, 1))


def _retry_after(answer: requests.Response | None) -> float | None:
    """The seconds for which a server asks to be left alone, as a number or until a date."""
    asked = "" if answer is None else answer.headers.get("Retry-After", "")
    try:
        if asked.isdecimal():
            return float(asked)
        return (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None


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
