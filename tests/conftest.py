import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data, which is not part of the repository."""
    folder = os.environ.get("STOOK_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("no reference data: set STOOK_REFERENCE_DATA")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, since everything that tests need is installed there."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
