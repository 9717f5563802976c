"""Commands that are stopped, or that run where nothing can be written."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from serving import until

ROOT = Path(__file__).parents[1]
STOOK = [sys.executable, "-c", "import stook.cli; stook.cli.main()"]
RUNS = "model,case,member,yield (t/ha)\nA,north,1,1\nA,north,2,3\nB,north,1,2\nB,north,2,4\n"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
@pytest.mark.parametrize("command", ["compare", "report", "import"])
def test_a_stopped_command_leaves_no_scratch_files(tmp_path, command, stop):
    (scratch := tmp_path / "scratch").mkdir()
    os.mkfifo(pipe := tmp_path / "runs.csv")
    options = {"report": ["--out", "report.html"], "import": ["--workspace", "workspace"]}
    process = subprocess.Popen(
        [*STOOK, command, pipe, *options.get(command, [])],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    )
    with pipe.open("w"):  # the command now waits for the rest of the file
        until(lambda: [copy for copy in tmp_path.rglob("runs.csv") if copy != pipe])
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + stop
    assert b"Traceback" not in errors
    assert not [*scratch.iterdir(), *tmp_path.glob("report*"), *tmp_path.rglob("*.draft")]


def test_a_read_only_install_works_with_no_home_folder(tmp_path):
    install = tmp_path / "site" / "stook"
    for package in ("cli", "core"):
        shutil.copytree(ROOT / package, install / package, ignore=lambda *_: ["__pycache__"])
    shutil.copy(ROOT / "__init__.py", install)
    for module in list(install.rglob("__init__.py")):
        module.with_name("__pycache__").touch()  # a file in the folder's place stops even root
    (tmp_path / "runs.csv").write_text(RUNS)
    result = subprocess.run(
        [*STOOK, "compare", "runs.csv"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(install.parent), "HOME": os.devnull},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[1].split(",")[3:6] == ["A", "B", "1"]
