"""Models, cases and members that are named only by files, folders and sheets."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from ..errors import StookError
from ..readers.cells import tidy
from ..readers.headings import MODEL_NAMES, named_as_observations, variable_and_unit
from ..readers.sheet import Role
from ..variables import KNOWN

ROLES: tuple[Role, ...] = ("model", "site", "year", "case", "member", "variable")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,6}(\.gz)?(?=/|$)", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?P<rest>.*?)[ _.-]*(?<![a-z])(?P<word>member|mem|run|real[a-z]*|ens|draw|sample|sim|m|r)?"
    r"(?P<gap>[ _.-]?)(?<!\d)(?!(?:19|20)\d\d(?<![a-z_]\d{4})$)(?P<number>\d+)",
    re.IGNORECASE,
)


def bare(path: str) -> str:
    """
    >>> bare("runs.zip/CERES/run_1.csv.gz")
    'runs/CERES/run_1'
    """
    return _EXTENSION.sub("", path)


@functools.lru_cache(256)
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[Role]]:
    expression, roles = "", []
    parts = re.split(r"(\{[^{}]*\}|\*+)", bare(pattern.strip().replace("\\", "/")))
    if len(parts) > 2 * 8 + 1:
        raise StookError(f'The name pattern "{pattern}" has more than 8 blanks to fill.')
    for part in parts:
        if role := next((role for role in ROLES if part == f"{{{role}}}"), None):
            expression += "([^/]+?)"
            roles.append(role)
        elif part.startswith("{"):
            known = ", ".join(f"{{{role}}}" for role in ROLES)
            raise StookError(f'The name pattern "{pattern}" has {part}. It may have {known}.')
        else:
            expression += "[^/]*?" if part.startswith("*") else re.escape(part)
    return re.compile(f"(?:^|/){expression}$", re.IGNORECASE), roles


def names_in(path: str, pattern: str) -> dict[Role, str] | None:
    """What the end of a path tells; None if the pattern doesn't fit it.

    >>> names_in("all/CERES/Pusa_run7.csv", "{model}/{case}_run{member}")
    {'model': 'CERES', 'case': 'Pusa', 'member': '7'}
    """
    expression, roles = _compiled(pattern)
    if not (match := expression.search(bare(path))):
        return None
    names: dict[Role, str] = {}
    for role, text in zip(roles, match.groups(), strict=True):
        names[role] = tidy(f"{names.get(role, '')} {text}")
    return names


class Guesser:
    """Guesses a pattern for a path from how the paths like it differ."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.levels: dict[tuple[str, int, int], set[str]] = defaultdict(set)
        for path in paths:
            if not named_as_observations(path.rpartition("/")[2]):
                for level, part in enumerate(bare(path).split("/")):
                    self.levels[*self._family(path), level].add(_without_member(part))
        self.several = {key: len(parts) > 1 for key, parts in self.levels.items()}

    @staticmethod
    def _family(file: str) -> tuple[str, int]:
        return file.rpartition(".")[2].lower(), file.count("/")

    def pattern(self, file: str, sheet: str, wanted: Collection[Role]) -> str:
        """`sheet` is given if the file has several like it."""
        parts = bare(file).split("/")
        varies = [self.several.get((*self._family(file), i), False) for i in range(len(parts))]
        if sheet:
            parts, varies = [*parts, sheet], [*varies, True]
        slots = ["*"] * len(parts)
        endings, wanted = [""] * len(parts), list(wanted)
        for i, part in reversed(list(enumerate(parts))):
            key, _, value = part.partition("=")
            if value and (role := next((r for r in ROLES if r == key.lower()), None)):
                slots[i], parts[i] = f"{key}={{{role}}}", ""
                wanted = [r for r in wanted if r != ("case" if role in ("site", "year") else role)]
            elif "member" in wanted and (match := _member(part, "model" in wanted)):
                wanted.remove("member")
                parts[i], endings[i] = (
                    match["rest"],
                    part[match.end("rest") : match.start("number")],
                )
                slots[i], endings[i] = "*" if parts[i] else "", endings[i] + "{member}"
        free = [i for i, p in enumerate(parts) if p and variable_and_unit(p)[0] not in KNOWN]
        telling = [i for i in free if varies[i]]
        if "model" in wanted and free:
            known = [i for i in reversed(free) if MODEL_NAMES.search(parts[i])]
            at = next(iter([i for i in telling if i in known] or telling or known), free[-1])
            if known and at not in known and "case" in wanted and len(telling) == 1:
                at = known[0]
            slots[at] = "{model}"
            telling = [i for i in telling if i != at] or [i for i in free if i > at][:1]
            if "case" in wanted and not telling and at in known and "_" in parts[at].strip("_"):
                first = MODEL_NAMES.match(parts[at])
                slots[at] = "{model}_{case}" if first else "{case}_{model}"
        if "case" in wanted:
            for i in telling:
                slots[i] = "{case}"
        pattern = "/".join(slot + ending for slot, ending in zip(slots, endings, strict=True))
        return re.sub(r"^(\*/)+", "", pattern) if "{" in pattern else ""


def _member(part: str, loosely: bool) -> re.Match[str] | None:
    """A name like run_12 or 012; loosely, also CERES_12."""
    match = _NUMBERED.fullmatch(part)
    if not match or match["word"] or not match["rest"]:
        return match
    apart = part[match.end("rest")] == "_" and MODEL_NAMES.search(match["rest"])
    return match if loosely and apart else None


def _without_member(part: str) -> str:
    return match["rest"] if (match := _member(part, True)) else part
