"""Expert-N 5's outputs (.xno)."""

import re
from collections.abc import Iterator

from stook.core.tables.grid import Grid
from stook.core.tables.lines import separator_of, split, whole_lines
from stook.core.tables.source import NothingToImport, Source

from .sheet import Sheet
from .wide import Vocabulary, Wide, series

MODEL = "Expert-N"
_WORDS = Vocabulary(
    MODEL,
    {
        r"Plant\.Biomass\.Fruits": ("yield", "kg/ha"),
        r"Plant\.Total Biomass\.Above Ground": ("biomass", "kg/ha"),
        r"Plant\.Leaf Area Index\.LAI": ("lai", "m2/m2"),
        r"Plant\.Development Stage\.BBCH Stage": ("bbch", None),
    },
)
_HEADER = re.compile(r'\s*"?Time and Date"? *([,;\t])')
_COLUMN = re.compile(r"(?:output\.)?(.*?) *(?:\[(.*)\])?")
_PLANT_MODULE = re.compile(r"(?i)(?<![a-z])(ceres|spass|gecros|sucros)(?![a-z])")


def recognises(source: Source) -> bool:
    return bool(_HEADER.match(source.head))


def read(source: Source) -> Iterator[Sheet]:
    if "output." not in source.head.lstrip().partition("\n")[0]:
        raise NothingToImport(source.name, "it is an input to Expert-N: it has no output columns.")
    (_, header), *lines = whole_lines(source)
    separator = separator_of(header)
    parts = [_COLUMN.fullmatch(name) for name in split(header.rstrip(separator), separator)]
    names, units = zip(*(part.groups("") for part in parts if part), strict=True)
    last_of_day = {line.partition(separator)[0].split(" ")[0]: (n, line) for n, line in lines}
    notes = []
    if len(last_of_day) < len(lines):
        notes = ["It has several rows a day. The last one stands for the day; none are summed."]
    grid = Grid.of_output(source, names, list(last_of_day.values()), separator)
    clock = {grid.header[0], "pTi.pSimTime.fTimeY"}
    wide = Wide.of(grid, _WORDS, clock, dict(zip(grid.header, units, strict=True)))
    # The file doesn't say which plant module ran, but its path often does.
    model = " ".join([MODEL, *map(str.upper, _PLANT_MODULE.findall(source.name)[-1:])])
    yield from series(wide, grid.days(grid.header[0]), model, None, notes=tuple(notes))
