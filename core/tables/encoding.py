"""Which encoding a text file is in, and which names that leaves in doubt."""

import re
from contextlib import suppress
from typing import NamedTuple

from stook.core.model.errors import Remedy, StookError

CODE_PAGES = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1257": "Baltic",
    "gb18030": "Chinese",
    "cp932": "Japanese",
    "mac-roman": "Older Macs",
}
"""Those that a screen offers; commands take any."""
UNICODE = ("utf_8", "utf_16", "utf_32")
_ALIKE = "áâäçéëíîóôöúüßÁÂÄÇÉËÍÎÓÔÖÚÜ°²µ×·§–—‘’“”"
"""The Western, Central European and Turkish code pages spell these alike, or only one has them."""
_ONLY_WESTERN = r"(?<=m)³(?![a-z])|ºC|ão|ões|ñ[aeiou]"
"""No other code page makes a unit or a word of these."""
_DOUBTFUL = re.compile(rf"(?!{_ONLY_WESTERN})[^\0-\x7f{_ALIKE}]|[^\0-\x7f]{{3}}")
"""Any other letter, or a run of letters that may be a word in another script."""


def encoding_of(sample: bytes, code_page: str | None) -> str:
    """UTF-16 or UTF-32 by its mark, UTF-8 if it is valid, and otherwise the code page.

    That is Windows-1252 unless one is stated, or Latin-1 for the five bytes that it lacks.
    """
    import charset_normalizer  # slow to load, and most files are ASCII

    pages = [code_page] if code_page else ["cp1252", "latin_1"]
    # Scored on one byte, the first encoding that decodes wins. Scores of a few names would
    # be a toss-up between code pages, and could even put one before valid UTF-8.
    match = charset_normalizer.from_bytes(
        sample, steps=1, chunk_size=1, cp_isolation=[*UNICODE, *pages], preemptive_behaviour=False
    ).best()
    return match.encoding if match else pages[0]


def check_encoding(code_page: str) -> None:
    """Refuse a name that no encoding has."""
    try:
        "a".encode(code_page)
    except (LookupError, ValueError):
        known = ", ".join(CODE_PAGES)
        raise StookError(f'"{code_page}" is not an encoding, as {known} are.') from None


def is_doubtful(name: str) -> bool:
    """Whether a name that was read as Windows-1252 may as well be another one.

    >>> [is_doubtful(name) for name in ("Köln", "g/m²", "m³/ha", "Wroc³aw", "Plzeò", "Îìñê")]
    [False, False, False, True, True, True]
    """
    return not name.isascii() and bool(_DOUBTFUL.search(name))


class Doubt(NamedTuple):
    cause: str
    remedy: Remedy


def doubt_about(name: str, encoding: str) -> Doubt:
    """What a name that was read in `encoding` is in the usual code pages, for the user to pick."""
    data, pages = name[:60].encode(encoding, "backslashreplace"), dict[str, str]()
    for page in CODE_PAGES:
        with suppress(UnicodeDecodeError):
            pages.setdefault(data.decode(page), page)
    readings = {page: text for text, page in pages.items()}
    listed = ", or ".join(f'"{text}" in {page}' for page, text in readings.items())
    answers = {page: f"{text} ({CODE_PAGES[page]})" for page, text in readings.items()}
    return Doubt(
        f"the file is not in UTF-8, so this could be {listed}.",
        Remedy("Set the encoding", "encoding", answers),
    )
