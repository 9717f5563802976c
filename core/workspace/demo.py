"""The bundled study, which a new workspace starts with."""

from pathlib import Path

from filelock import FileLock

from stook.core.importing.study import Inputs

from .studies import import_into
from .workspace import Workspace

ID, NAME = "demo", "Wheat trials (demo)"
FOLDER = Path(__file__).parents[2] / "data" / "wheat-trials"
ABOUT = (
    "Four wheat models (CERES, CROPSIM and NWheat from DSSAT 4.8.2; WOFOST 7.2, potential "
    "production) with 200 members each, on CIMMYT's trials at Ludhiana and Pusa (by way of "
    "pywheat) and the STICS team's 1994/95 example (by way of pystics). Soil, irrigation, "
    "nitrogen and plant density are assumed, and the priors were adjusted after pilot runs, so "
    "the fit is no validation or ranking of these models. Some members reach an implausible LAI "
    "above 10. Stage is interpolated: 0 emergence, 1 anthesis, 2 maturity. WOFOST has no "
    "vernalisation here and starts the winter case on 1 January. Warmed runs, where the study has "
    "them, change nothing but the temperature, and have end-of-season values only."
)


def add_demo(workspace: Workspace) -> None:
    """Add the demo study once, so that it stays away if somebody deletes it."""
    added = workspace.root / "demo-added"
    with FileLock(workspace.root / "demo.lock"):
        if not added.exists() and all(entry.id != ID for entry in workspace.studies.entries()):
            import_into(workspace, Inputs([FOLDER]), NAME, id=ID, shared=True)
        added.touch()
