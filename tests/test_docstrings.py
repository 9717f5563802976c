import doctest
import importlib
import pkgutil

import stook.core


def test_the_examples_in_docstrings_run():
    modules = pkgutil.walk_packages(stook.core.__path__, "stook.core.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
