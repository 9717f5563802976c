import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from stook.core.importing.study import Inputs, Report, import_study, tidy_rows
from stook.core.storage.study import Study


@dataclass(frozen=True)
class Converted:
    study: Study
    report: Report
    rows: pd.DataFrame

    def values(self, variable, date="", **keys):
        """With no date, those of the end of the season. By default, those of any model."""
        keys |= {"variable": variable, "date": date}
        chosen = (self.rows[list(keys)] == pd.Series(keys)).all(axis=1)
        if "model" not in keys:
            chosen &= self.rows["model"] != "observed"
        return pytest.approx(self.rows["value"][chosen].tolist())

    def observed(self, variable, date="", **keys):
        return self.values(variable, date, model="observed", **keys)

    @property
    def cases(self):
        return list(self.study.cases.index)


@pytest.fixture(scope="session")
def convert(tmp_path_factory):
    """Import files from end to end."""

    def run(*files, **options):
        folder = tmp_path_factory.mktemp("study") / "study"
        study, report = import_study(folder, Inputs(files, needs_simulations=False, **options))
        rows = pd.concat(tidy_rows(study), ignore_index=True)
        labels = {name: rows[name].astype(object).fillna("") for name in ("date", "member", "unit")}
        return Converted(study, report, rows.assign(**labels))

    return run


@pytest.fixture(scope="session")
def samples():
    """Small files written for these tests, a folder a format."""
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def edited(samples, tmp_path):
    """A copy of a folder of samples, with old text replaced by new in each named file."""

    def copy(folder, **changes):
        made = Path(shutil.copytree(samples / folder, tmp_path / folder))
        for stem, replacements in changes.items():
            for file in made.glob(f"{stem}.*"):
                text = original = file.read_text()
                for old, new in replacements.items():
                    text = text.replace(old, new)
                assert text != original
                file.write_text(text, "utf-8")
        return made

    return copy
