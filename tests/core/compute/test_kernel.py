import importlib
import pkgutil

import stook.core
from stook.core.compute.kernel import Kernel


def test_kernels_call_none_of_another_file_whose_change_their_cache_would_miss():
    modules = pkgutil.walk_packages(stook.core.__path__, "stook.core.")
    found = (value for m in modules for value in vars(importlib.import_module(m.name)).values())
    kernels = {value.function for value in found if isinstance(value, Kernel)}
    calls = [
        (kernel, called.function)
        for kernel in kernels
        for called in map(kernel.__globals__.get, kernel.__code__.co_names)
        if isinstance(called, Kernel)
    ]
    assert calls
    assert [call for call in calls if call[0].__module__ != call[1].__module__] == []
