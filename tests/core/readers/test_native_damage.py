"""Seeded damage to every sample file: the outcome is data or a refusal."""

import contextlib
import random
import shutil
from pathlib import Path

import pytest

from stook.core.model.errors import InputError, StookError
from stook.core.readers import registry
from stook.core.tables.source import Source

ATTEMPTS = 40
SAMPLES = Path(__file__).parent / "fixtures"
FILES = sorted(file.relative_to(SAMPLES).as_posix() for file in SAMPLES.glob("*/*"))
# People type or save these, and often leave the last line open. A cut in it can't be seen.
TYPED = ("acmo/", "agmip_", "apsim_next/", "pcse/", "field.txt", ".obs", ".OBS")
JUNK = [
    b"",
    b"\n",
    b" ",
    b",",
    b";",
    b'"',
    b"@",
    b"*",
    b"-",
    b"x",
    b"\0",
    b"\xe9",
    b"NA",
    b"1e999",
    b"9" * 20,
]


def values_in(file):
    """Every number that the native reader gives, with its place and labels."""
    among = [Source(path, path.name) for path in sorted(file.parent.iterdir())]
    source, found = Source(file, file.name, among), {}
    reader = next((reader for reader in registry.READERS if reader.takes(source)), None)
    for sheet in reader.read(source) if reader else ():
        for column in (column for column in sheet.columns if column.role in ("value", "sd")):
            for row, value in numbers_in(sheet, column.name):
                found[sheet.kind, row, column.name, column.variable] = value
    return found


def numbers_in(sheet, column):
    (parse,) = sheet.table.pieces([], [column])
    pairs = zip(parse().rows(), parse().columns[column].to_pylist(), strict=True)
    return [(row, value) for row, value in pairs if value == value]


def damaged(data, rng):
    lines, at = data.splitlines(True), rng.randrange(len(data))
    row, other = rng.randrange(len(lines)), rng.randrange(len(lines))
    match rng.randrange(6):
        case 0:
            del lines[row]
        case 1:
            lines.insert(other, lines[row])
        case 2:
            lines[row] = lines[row][: rng.randrange(len(lines[row]))] + b"\n"
        case _:
            return data[:at] + rng.choice(JUNK) + data[at + rng.choice([0, 1, 3, 8]) :]
    return b"".join(lines)


@pytest.fixture(params=FILES)
def file(request, tmp_path):
    folder = Path(request.param).parent
    shutil.copytree(SAMPLES / folder, tmp_path / folder)
    return tmp_path / request.param


def test_damage_gives_data_or_a_refusal_that_names_the_file(file, convert):
    whole, rng, refusals = file.read_bytes(), random.Random(file.name), []
    for attempt in range(ATTEMPTS):
        file.write_bytes(damaged(whole, rng))
        try:
            values_in(file)
        except InputError as error:
            refusals.append(str(error))
        if attempt < 2:
            with contextlib.suppress(StookError):
                convert(file.parent)
    assert all(file.name in refusal for refusal in refusals)


def test_a_file_cut_short_never_gives_a_wrong_number(file):
    whole, expected = file.read_bytes(), values_in(file)
    assert expected
    is_typed = any(mark in file.as_posix() for mark in TYPED)
    sizes = random.Random(0).sample(range(len(whole)), 30)
    for size in (*sizes, *range(len(whole) - 12, len(whole))):
        file.write_bytes(whole[:size])
        try:
            found = values_in(file)
        except InputError:
            continue
        wrong = {key for key, value in found.items() if expected.get(key, value) != value}
        assert len({key[1:3] for key in wrong}) <= is_typed, (size, wrong)
