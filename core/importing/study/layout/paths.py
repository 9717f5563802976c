"""Models, cases and members that are named only by files, folders and sheets."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from stook.core.model.errors import StookError
from stook.core.model.spelling import tidy
from stook.core.readers.plain.headings import MODEL_NAMES, common_name, named_as_observations
from stook.core.readers.sheet import Role
from stook.core.tables.header import is_year

ROLES: tuple[Role, ...] = ("model", "site", "year", "case", "member", "variable")
_BLANKS = 4
"""In one name of a pattern."""
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,6}(\.gz)?(?=/|$)", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?P<rest>.*?)(?P<gap>[ _.-]*(?<![a-z])(?P<word>member|mem|run|real[a-z]*|ens|draw|sample"
    r"|sim|m|r)?[ _.-]?)(?<!\d)(?P<number>\d+)",
    re.IGNORECASE,
)


def bare(path: str) -> str:
    """The path without the extensions of its files.

    >>> bare("runs.zip/CERES/run_1.csv.gz")
    'runs/CERES/run_1'
    """
    return _EXTENSION.sub("", path)


def names_in(path: str, pattern: str) -> dict[Role, str] | None:
    """What the end of a path tells; None if the pattern doesn't fit it.

    >>> names_in("all/CERES/Pusa_run7.csv", "{model}/{case}_run{member}")
    {'model': 'CERES', 'case': 'Pusa', 'member': '7'}
    """
    levels, parts = _compiled(pattern), bare(path).split("/")
    if len(levels) > len(parts):
        return None
    names: dict[Role, str] = {}
    for (expression, roles), part in zip(levels, parts[-len(levels) :], strict=True):
        if not (match := expression.fullmatch(part)):
            return None
        for role, text in zip(roles, match.groups(), strict=True):
            names[role] = tidy(f"{names.get(role, '')} {text}")
    return names


@functools.lru_cache(256)
def _compiled(pattern: str) -> list[tuple[re.Pattern[str], list[Role]]]:
    """For each folder or file name in a pattern: its expression, and its groups' roles."""
    blanks, levels = {f"{{{role}}}": role for role in ROLES}, []
    for level in bare(pattern.strip().replace("\\", "/")).split("/"):
        pieces = re.split(r"(\{[^{}]*\}|\*)", level)
        if len(pieces) > 2 * _BLANKS + 1 or not set(pieces[1::2]) <= {*blanks, "*"}:
            raise StookError(
                f'"{pattern}" is not a name pattern. Each name in it may have up to {_BLANKS} of '
                f"{', '.join(blanks)} and *."
            )
        parts = ("(.+?)" if p in blanks else ".*?" if p == "*" else re.escape(p) for p in pieces)
        roles = [blanks[piece] for piece in pieces if piece in blanks]
        levels.append((re.compile("".join(parts), re.IGNORECASE), roles))
    return levels


@dataclass
class _Level:
    """The names at one depth of similar paths: `CERES_run12` is the text CERES and number 12."""

    names: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    numbers: set[str] = field(default_factory=set)

    def add(self, name: str) -> None:
        if name not in self.names:
            match = _numbered(name)
            self.names.add(name)
            self.texts.add(match["rest"] if match else name)
            self.numbers.update([match["number"]] if match else [])

    @functools.cached_property
    def counts_members(self) -> bool:
        return len(self.numbers) > 1 and not all(map(is_year, self.numbers))


def _numbered(name: str) -> re.Match[str] | None:
    """Match a name like run_12, 012 or CERES_12, but not like N_120."""
    match = _NUMBERED.fullmatch(name)
    if not match or match["word"] or not match["rest"]:
        return match
    return match if match["gap"] == "_" and MODEL_NAMES.search(match["rest"]) else None


class PatternGuesser:
    """Guesses a pattern for a path from how the paths like it differ."""

    def __init__(self, files: Iterable[str]) -> None:
        self._levels: dict[tuple[str, int, int], _Level] = defaultdict(_Level)
        for file in files:
            if not named_as_observations(file):
                for level, name in zip(self._levels_of(file), bare(file).split("/"), strict=True):
                    level.add(name)

    def _levels_of(self, file: str) -> list[_Level]:
        extension, depth = file.rpartition(".")[2].lower(), file.count("/") + 1
        return [self._levels[extension, depth, at] for at in range(depth)]

    def pattern(self, file: str, sheet: str, lacking: Collection[Role]) -> str:
        """A pattern that gives the `lacking` roles. `sheet` is given if the file has several."""
        names, levels = bare(file).split("/"), self._levels_of(file)
        if sheet:
            names, levels = [*names, sheet], [*levels, _Level({sheet, ""}, {sheet, ""}, {"1", "2"})]
        wanted, slots, endings = set(lacking), ["*"] * len(names), [""] * len(names)
        varies = [len(level.names) > 1 for level in levels]
        for at in reversed(range(len(names))):
            key, _, value = names[at].partition("=")
            match = _numbered(names[at]) if levels[at].counts_members else None
            if value and key.lower() in ROLES:
                slots[at], names[at] = f"{key}={{{key.lower()}}}", ""
                wanted -= {"case" if key.lower() in ("site", "year") else key.lower()}
            elif (
                match
                and "member" in wanted
                and (match["word"] or not match["rest"] or "model" in wanted)
            ):
                wanted.remove("member")
                names[at], varies[at] = match["rest"], len(levels[at].texts) > 1
                slots[at], endings[at] = "*" * bool(names[at]), match["gap"] + "{member}"
        free = [at for at, name in enumerate(names) if name and not common_name(name)]
        for at, blank in _blanks(names, free, [at for at in free if varies[at]], wanted).items():
            slots[at] = blank
        pattern = "/".join(slot + ending for slot, ending in zip(slots, endings, strict=True))
        return re.sub(r"^(\*/)+", "", pattern) if "{" in pattern else ""


def _blanks(
    names: list[str], free: list[int], varying: list[int], wanted: set[Role]
) -> dict[int, str]:
    """Which of the `free` names are the model and the case."""
    if "model" not in wanted or not free:
        return dict.fromkeys(varying if "case" in wanted else [], "{case}")
    known = [at for at in reversed(free) if MODEL_NAMES.search(names[at])]
    # A lone name that varies is the case, if there must be one and a folder names the model.
    likely = [*known, *varying] if "case" in wanted and len(varying) == 1 else [*varying, *known]
    model = ([at for at in varying if at in known] or likely or free[-1:])[0]
    if "case" not in wanted:
        return {model: "{model}"}
    cases = [at for at in varying if at != model] or [at for at in free if at > model][:1]
    if not cases and model in known and "_" in names[model].strip("_"):
        return {model: "{model}_{case}" if MODEL_NAMES.match(names[model]) else "{case}_{model}"}
    return dict.fromkeys(cases, "{case}") | {model: "{model}"}
