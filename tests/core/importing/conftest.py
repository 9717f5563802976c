import itertools
from types import SimpleNamespace

import pandas as pd
import pytest

from stook.cli.errors import for_terminal
from stook.core.importing.study import Inputs, Mapping, import_study, tidy_rows
from stook.core.model.errors import StookError


@pytest.fixture
def write(tmp_path):
    """Put {path: text or bytes} in a new folder."""
    folders = (tmp_path / f"given-{number}" / "in" for number in itertools.count())

    def into_folder(files):
        folder = next(folders)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return into_folder


@pytest.fixture
def imported(tmp_path, write):
    """Import {path: content}, or one text. `rows` are tidy lines, sorted, with no empty cells."""
    folders = (tmp_path / f"study-{number}" for number in itertools.count())

    def run(files, observations=None, *, base=None, replacing=False, variables=(), **mapping):
        given, seen = (
            sorted(write({name: f} if isinstance(f, str | bytes) else f).iterdir()) if f else []
            for name, f in (("runs.csv", files), ("seen.csv", observations))
        )
        inputs = Inputs(given, seen, (), Mapping(**mapping), variables, base, replacing, False)
        study, report = import_study(next(folders), inputs)
        table = pd.concat(frame.astype(object) for frame in tidy_rows(study))
        table = table.drop(columns=list(study.design.factors))
        table["value"] = table["value"].map("{:.9g}".format)
        cells = table.fillna("").astype(str).to_numpy().tolist()
        rows = sorted("|".join(filter(None, row)) for row in cells)
        remarks = "\n".join(report.remarks())
        return SimpleNamespace(
            study=study, report=report, design=study.design, rows=rows, remarks=remarks
        )

    return run


@pytest.fixture
def refusal(imported):
    def message(*arguments, **options):
        with pytest.raises(StookError) as refused:
            imported(*arguments, **options)
        return for_terminal(refused.value)

    return message
