"""Reading a thousand DSSAT runs, a file each, beside the pandas script that a user would write."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from timing import best_time, report

from stook.core.readers.dssat import outputs
from stook.core.tables.source import Source

FILES, DAYS = 1000, 250
CODES = ["LAID", "CWAD", "HWAD", *(f"V{number:02}D" for number in range(42))]
TITLES = (
    "$GROWTH ASPECTS OUTPUT FILE\n\n"
    "*RUN   1        : ONE                       CSCER048 TEST0101    1\n"
    " MODEL          : CSCER048 - Wheat\n EXPERIMENT     : TEST0101 WH\n TREATMENT  1   : ONE\n\n"
)


def write(file: Path, rng: np.random.Generator) -> None:
    header = "@YEAR DOY   DAS   DAP" + "".join(f"{code:>6}" for code in CODES)
    rows = (
        f" 2001 {day + 60:3}{day:6}{day:6}" + "".join(f"{value:6.2f}" for value in values)
        for day, values in enumerate(rng.uniform(0, 99, (DAYS, len(CODES))).tolist())
    )
    file.write_text(TITLES + "\n".join([header, *rows]) + "\n", newline="\n")


def by_pandas(file: Path, fixed: bool) -> pd.DataFrame:
    """Splitting at blanks is the faster way, but it fails where two numbers run together."""
    if fixed:
        frame = pd.read_fwf(file, widths=[5, 4] + [6] * (2 + len(CODES)), skiprows=7, na_values=-99)
    else:
        frame = pd.read_csv(file, sep=r"\s+", skiprows=7, na_values=-99)
    years = (frame["@YEAR"].to_numpy() - 1970).astype("datetime64[Y]")
    return frame.assign(date=years.astype("datetime64[D]") + (frame["DOY"].to_numpy() - 1))


def by_stook(file: Path) -> pa.Table:
    (sheet,) = outputs.read(Source(file, file.name))
    return pa.table(next(sheet.table.pieces([], sheet.table.header))().columns)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files, rng = [Path(folder) / f"run{n}.OUT" for n in range(FILES)], np.random.default_rng(0)
        for file in files:
            write(file, rng)
        np.testing.assert_allclose(
            by_stook(files[0]).select(CODES), by_pandas(files[0], True)[CODES]
        )
        ours = best_time(lambda: [by_stook(file) for file in files], 2)
        for peer, fixed in (("read_fwf", True), ("read_csv", False)):
            theirs = best_time(lambda fixed=fixed: [by_pandas(file, fixed) for file in files], 1)
            report(
                f"{FILES} PlantGro files of {DAYS} days and {len(CODES)} variables",
                ours,
                peer,
                theirs,
            )


if __name__ == "__main__":
    main()
