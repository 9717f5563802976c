"""Importing beside pandas.read_csv and a pivot.

With --paper-scale: time and memory for the similarity paper's 235 million values, and for a tenth
of them. That needs 20 GB of scratch space.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from timing import best_time, report

from stook.core.importing.study import Inputs, import_study
from stook.core.tables.writing import write_csv

MODELS = ("CERES", "SPASS", "SUCROS")
DAYS = np.datetime64("2015-10-15") + np.arange(280)
KEYS = ["variable", "case", "date"]


def runs(cases: int, members: int) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """A model, a case, member ids, and (members, variables, days) values."""
    rng = np.random.default_rng(1)
    for model in MODELS:
        for case in range(cases):
            for ids in np.array_split(np.arange(members), 1 + members // 1000):
                yield model, f"Site {case}", ids, rng.gamma(4, size=(len(ids), 2, 280)).round(3)


def long_rows(cases: int, members: int) -> Iterator[pd.DataFrame]:
    for model, case, ids, values in runs(cases, members):
        member, variable, day = np.indices(values.shape).reshape(3, -1)
        yield pd.DataFrame(
            {
                "model": model,
                "case": case,
                "member": ids[member],
                "variable": pd.Categorical.from_codes(variable, ["lai", "biomass"]),
                "date": pd.Categorical.from_codes(day, DAYS.astype(str)),
                "value": values.ravel(),
                "unit": pd.Categorical.from_codes(variable, ["m2/m2", "t/ha"]),
            }
        )


def write_long(path: Path, cases: int, members: int, shuffled: bool = False) -> Path:
    frames = long_rows(cases, members)
    with path.open("wb") as stream:
        write_csv(
            [pd.concat(frames).sample(frac=1, random_state=1)] if shuffled else frames, stream
        )
    return path


def write_per_run(folder: Path, cases: int, members: int) -> Path:
    for model, case, ids, values in runs(cases, members):
        (folder / model / case).mkdir(parents=True, exist_ok=True)
        for member, (lai, biomass) in zip(ids, values.tolist(), strict=True):
            lines = map("{},{},{}\n".format, DAYS.astype(str), lai, biomass)
            file = folder / model / case / f"run_{member}.csv"
            file.write_text("date,lai,biomass (t/ha)\n" + "".join(lines), newline="\n")
    return folder


def stook(path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        import_study(Path(folder), Inputs([path]))


def pandas_long(path: Path) -> None:
    pd.read_csv(path).pivot(index=KEYS, columns=["model", "member"], values="value")


def pandas_per_run(folder: Path) -> None:
    tables = {(*f.parts[-3:-1], f.stem): pd.read_csv(f) for f in folder.glob("*/*/*.csv")}
    rows = pd.concat(tables, names=["model", "case", "member"]).reset_index(level=[0, 1, 2])
    rows.pivot(index=["case", "date"], columns=["model", "member"])


def whole_command(task: str, path: Path) -> None:
    """Time and peak memory of `stook import`, as a process of its own."""
    with tempfile.TemporaryDirectory(dir=path.parent) as workspace:
        command = [sys.executable, "-c", "from stook.cli import main; main()", "import", str(path)]
        start, peak, used = time.perf_counter(), 0, 0.0
        process = psutil.Popen([*command, "--workspace", workspace], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak, used = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.01)
        assert process.returncode == 0
        took = time.perf_counter() - start
        print(
            f"{task:<58} Stook {took:8.2f} s   CPU {used:.1f} s   {peak / 1e6:.0f} MB", flush=True
        )


def beside_pandas(scratch: Path) -> None:
    for cases, members, shuffled in (
        (2, 30, False),
        (6, 100, False),
        (6, 1000, False),
        (6, 300, True),
    ):
        path = write_long(scratch / "long.csv", cases, members, shuffled)
        task = f"CSV, {3 * cases * members * 560:,} rows{', shuffled' * shuffled}"
        ours = best_time(lambda path=path: stook(path), 3)
        report(task, ours, "pandas", best_time(lambda path=path: pandas_long(path), 2))
    for members in (20, 200):
        folder = write_per_run(scratch / f"runs-{members}", 6, members)
        ours = best_time(lambda folder=folder: stook(folder), 2)
        theirs = best_time(lambda folder=folder: pandas_per_run(folder), 2)
        report(f"{18 * members:,} files, one a run", ours, "pandas", theirs)


def paper_scale(scratch: Path) -> None:
    for members in (1000, 10_000):
        path = write_long(scratch / "long.csv", 14, members)
        whole_command(f"One CSV of {path.stat().st_size / 1e9:.1f} GB", path)
        path.unlink()
    for members in (1000, 10_000):
        folder = write_per_run(scratch / f"runs-{members}", 14, members)
        whole_command(f"{42 * members:,} files, one a run", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (paper_scale if "--paper-scale" in sys.argv else beside_pandas)(Path(scratch))
