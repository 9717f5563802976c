import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SHIPPED = ("assets", "cli", "components", "core", "data", "notebook", "pages", "web")


def test_the_wheel_holds_every_source_and_data_file_under_one_name(tmp_path):
    source = tmp_path / "source"
    for folder in (*SHIPPED, "benchmarks", "tests"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("__init__.py", "app.py", "setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = [*source.glob("*.py"), *(p for folder in SHIPPED for p in (source / folder).rglob("*"))]
    expected = {f"stook/{file.relative_to(source).as_posix()}" for file in files if file.is_file()}

    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name
    } == expected


def pinned(file):
    return {line for line in (ROOT / file).read_text("utf-8").splitlines() if "==" in line}


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert names(project["dependencies"]) <= names(pinned("requirements.txt"))
    for extra in project["optional-dependencies"].values():
        assert names(extra) <= names(pinned("constraints.txt"))
