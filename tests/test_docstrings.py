import doctest
import importlib
import pkgutil
from pathlib import Path

import stook.components
import stook.core
import stook.notebook


def test_the_examples_in_docstrings_run():
    packages = (stook.core, stook.components, stook.notebook)
    modules = [m for p in packages for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}.")]
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_manuals_worked_example_runs():
    result = doctest.testfile(
        Path(__file__).parents[1] / "docs" / "python.md", False, encoding="utf-8"
    )
    assert result.attempted > 0
    assert result.failed == 0
