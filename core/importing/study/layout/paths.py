"""Models, cases, members and factors that are named only by files, folders and sheets."""

import difflib
import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from stook.core.model.errors import StookError
from stook.core.model.spelling import tidy
from stook.core.readers.plain.factors import is_factor_name, levels_in
from stook.core.readers.plain.headings import MODEL_NAMES, common_name, named_as_observations
from stook.core.readers.sheet import Role
from stook.core.tables.header import is_year

ROLES: tuple[Role, ...] = ("model", "site", "year", "case", "member", "variable")
_BLANKS = 8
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


def names_in(path: str, pattern: str) -> dict[str, str] | None:
    """What the end of a path tells; None if the pattern doesn't fit it.

    >>> names_in("all/CERES/Pusa_run7.csv", "{model}/{case}_run{member}")
    {'model': 'CERES', 'case': 'Pusa', 'member': '7'}
    """
    levels, parts = _compiled(pattern), bare(path).split("/")
    if len(levels) > len(parts):
        return None
    names: dict[str, str] = {}
    for (expression, roles), part in zip(levels, parts[-len(levels) :], strict=True):
        if not (match := expression.fullmatch(part)):
            return None
        for role, text in zip(roles, match.groups(), strict=True):
            names[role] = tidy(f"{names.get(role, '')} {text}")
    return names


@functools.lru_cache(256)
def _compiled(pattern: str) -> list[tuple[re.Pattern[str], list[str]]]:
    """For each folder or file name in a pattern: its expression, and its groups' names."""
    levels = []
    for level in bare(pattern.strip().replace("\\", "/")).split("/"):
        first, *pieces = re.split(r"(\{[^{}]*\}|\*)", level)
        blanks = [piece[1:-1] for piece in pieces[::2] if piece != "*"]
        if len(pieces) > 2 * _BLANKS or not all(map(_is_blank, blanks)):
            raise StookError(
                f'"{pattern}" is not a name pattern. Each name in it may have up to {_BLANKS} of '
                f"{', '.join(f'{{{role}}}' for role in ROLES)}, a factor such as {{gcm}}, and *."
            )
        steps = [
            (".*?" if blank == "*" else "(.+?)") + re.escape(after)
            for blank, after in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        # The earliest end of each blank but the last is the best, so none is tried twice.
        expression = "".join([re.escape(first), *(f"(?>{s})" for s in steps[:-1]), *steps[-1:]])
        levels.append((re.compile(expression, re.IGNORECASE), blanks))
    return levels


def _is_blank(name: str) -> bool:
    """Whether a name in braces is a role, or a factor's that is no role's misspelt."""
    misspelt = difflib.get_close_matches(name.lower(), ROLES, 1, 0.75)
    return name in ROLES or bool(re.fullmatch(r"\w[\w ]*", name) and not misspelt)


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


_levels_in = functools.lru_cache(2**12)(levels_in)


def _numbered(name: str) -> re.Match[str] | None:
    """Match a name like run_12, 012 or CERES_12, but not like N_120."""
    match = _NUMBERED.fullmatch(name)
    if not match or match["word"] or not match["rest"]:
        return match
    return match if match["gap"] == "_" and MODEL_NAMES.search(match["rest"]) else None


class PathReader:
    """Reads names from a path, by a pattern that it can guess from how similar paths differ."""

    def __init__(self, files: Iterable[str]) -> None:
        self._levels: dict[tuple[str, int, int], _Level] = defaultdict(_Level)
        for file in files:
            if not named_as_observations(file):
                for level, name in zip(self._levels_of(file), bare(file).split("/"), strict=True):
                    level.add(name)
        found = defaultdict(set)
        for name in {name for level in self._levels.values() for name in level.names}:
            for factor, word in _levels_in(name).items():
                found[factor].add(word.lower())
        self._varied = {factor for factor, words in found.items() if len(words) > 1}

    def factors(self, path: str) -> dict[str, str]:
        """The well-known levels in a path, such as ssp585, of factors in which the paths differ."""
        names = bare(path).split("/") if self._varied else []
        return {f: x for name in names for f, x in _levels_in(name).items() if f in self._varied}

    def told(
        self, path: str, pattern: str, guessed: bool
    ) -> tuple[dict[Role, str], dict[str, str]] | None:
        """The names and the factors' levels in a path; None if the pattern doesn't fit it."""
        if (found := names_in(path, pattern) if pattern else {}) is None:
            return None
        names = {role: found.pop(role) for role in ROLES if role in found}
        for factor, level in self.factors(path).items() if guessed else ():
            model = names.get("model", "")
            if model == level or level in found.values():  # the climate models are what is compared
                continue
            found[factor] = level
            if level in model:
                names["model"] = re.sub(rf"[ _.-]*{re.escape(level)}", "", model).strip(" _.-")
        return names, found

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
            if value and key.lower() not in ROLES and is_factor_name(key) and key.isidentifier():
                slots[at], names[at] = f"{key}={{{key}}}", ""
            elif value and key.lower() in ROLES:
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
    varying = sorted(varying, key=lambda at: names[at] in _levels_in(names[at]).values())
    # A lone name that varies is the case, if there must be one and a folder names the model.
    likely = [*known, *varying] if "case" in wanted and len(varying) == 1 else [*varying, *known]
    model = ([at for at in varying if at in known] or likely or free[-1:])[0]
    if "case" not in wanted:
        return {model: "{model}"}
    cases = [at for at in varying if at != model] or [at for at in free if at > model][:1]
    if not cases and model in known and "_" in names[model].strip("_"):
        return {model: "{model}_{case}" if MODEL_NAMES.match(names[model]) else "{case}_{model}"}
    return dict.fromkeys(cases, "{case}") | {model: "{model}"}
