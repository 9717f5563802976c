"""The one selection that every chart follows, as it stands in the URL's query."""

import math
from collections.abc import Collection, Sequence
from urllib.parse import parse_qs, urlencode


class Selection:
    """Anyone can type a URL, so a value that isn't on offer gives way to the default."""

    def __init__(self, query: str = "") -> None:
        self._values = parse_qs(query.removeprefix("?"))

    def text(self, key: str, default: str = "") -> str:
        return self._values.get(key, [default])[0]

    def texts(self, key: str) -> list[str]:
        return list(dict.fromkeys(self._values.get(key, [])))

    def one_of(self, key: str, options: Collection[str], default: str | None = None) -> str:
        if (value := self.text(key)) in options:
            return value
        return next(iter(options), "") if default is None else default

    def some_of(self, key: str, options: Collection[str]) -> list[str]:
        return [value for value in self.texts(key) if value in options]

    def number(self, key: str, low: float = -math.inf, high: float = math.inf) -> float | None:
        try:
            value = float(self.text(key))
        except ValueError:
            return None
        return min(max(value, low), high) if math.isfinite(value) else None

    def changed(self, **changes: str | Sequence[str] | None) -> "Selection":
        return Selection(link(**(self._values | changes)))

    def query(self, keys: Collection[str] | None = None) -> str:
        kept = {k: v for k, v in self._values.items() if keys is None or k in keys}
        return urlencode(kept, doseq=True)

    def at(self, address: str) -> str:
        """The address with this selection as its query."""
        return f"{address}?{self.query()}".removesuffix("?")


def link(**changes: str | float | Sequence[str] | None) -> str:
    """A change to the selection; None removes a key.

    Make it a chart point's `customdata`, or any element's `data-link`, and a click applies it.
    """
    values = {
        key: "" if value is None or value in ([], ()) else value for key, value in changes.items()
    }
    return "?" + urlencode(values, doseq=True)
