import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stook.core.errors import NotFoundError, StookError
from stook.core.shelf import Shelf

# Makes a change again and again, each time on a new shelf, dying one file operation later.
CRASHES = """
import itertools, os, sys
from pathlib import Path
from stook.core.shelf import Shelf

def fill(change, text):
    with change as draft:
        for name in "ab":
            (draft.folder / name).write_text(text)

for step in itertools.count():
    shelf = Shelf(Path(sys.argv[1], str(step)), "study", None)
    fill(shelf.adding("Trial", "trial"), "old")
    if not os.fork():
        steps = itertools.count()
        def die(event, _):
            if event.startswith(("open", "os.")) and next(steps) == step:
                os._exit(1)
        sys.addaudithook(die)
        exec(sys.argv[2])
        os._exit(0)
    if not os.wait()[1]:
        break
"""


def add(shelf, name, text="one"):
    with shelf.adding(name) as draft:
        (draft.folder / "file").write_text(text)
    return shelf.get(draft.id)


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path, "study", None)


def test_entries_are_added_renamed_replaced_and_deleted(shelf):
    entry = add(shelf, " Trial  1 ")
    assert entry.name == "Trial 1"
    with shelf.replacing(entry) as draft:
        (draft.folder / "file").write_text("two")
        shelf.rename(entry.id, "Trial 2")
    (entry,) = shelf.entries()
    assert entry.name == "Trial 2"
    assert (shelf.folder(entry) / "file").read_text() == "two"
    shelf.delete(entry.id)
    assert shelf.entries() == []
    assert not list(shelf.root.rglob("file"))


def test_a_change_that_fails_or_comes_second_changes_nothing(shelf):
    stale = add(shelf, "Trial")
    with shelf.replacing(stale) as draft:
        (draft.folder / "file").write_text("two")
    with pytest.raises(StookError, match="meanwhile"), shelf.replacing(stale) as draft:
        (draft.folder / "file").write_text("lost update")
    with pytest.raises(FileNotFoundError), shelf.replacing(shelf.get(stale.id)) as draft:
        (draft.folder / "no" / "file").write_text("half")
    assert (shelf.folder(shelf.get(stale.id)) / "file").read_text() == "two"
    assert sorted(file.read_text() for file in shelf.root.rglob("file")) == ["one", "two"]


def test_changes_made_at_once_all_land(shelf):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: add(shelf, name, name), "abcdefghijkl"))
    held = {entry.name: (shelf.folder(entry) / "file").read_text() for entry in shelf.entries()}
    assert held == {name: name for name in "abcdefghijkl"}


def test_entries_are_private_until_shared_and_then_only_readable(tmp_path):
    mine, theirs = (Shelf(tmp_path, "study", user) for user in ("a", "b"))
    entry = add(mine, "Trial")
    assert theirs.entries() == []
    with pytest.raises(NotFoundError):
        theirs.get(entry.id)
    mine.share(entry.id, True)
    assert theirs.get(entry.id).name == "Trial"
    with pytest.raises(StookError, match="Only its owner"):
        theirs.delete(entry.id)


@pytest.mark.parametrize("id", ["", "..", "lock", "x" * 300, "a\0"])
def test_an_odd_id_is_simply_not_found(shelf, id):
    add(shelf, "Trial")
    with pytest.raises(NotFoundError):
        shelf.get(id)


def test_a_damaged_entry_keeps_its_files_and_hides_no_other(shelf):
    unreadable, misdirected, sound = (add(shelf, name) for name in "abc")
    (shelf.root / unreadable.id / "entry.json").write_text("{")
    shelf.folder(misdirected).rename(shelf.root / misdirected.id / "later")
    shelf.sweep()
    assert sound in shelf.entries()
    assert len(list(shelf.root.rglob("file"))) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("change", "after"),
    [
        ("fill(shelf.adding('Other'), 'new')", ["newnew", "oldold"]),
        ("fill(shelf.replacing(shelf.get('trial')), 'new')", ["newnew"]),
        ("shelf.delete('trial')", []),
        ("shelf.move_to_bin('trial')", []),
    ],
)
def test_dying_at_any_step_leaves_the_old_state_or_the_new_and_no_litter(tmp_path, change, after):
    subprocess.run([sys.executable, "-c", CRASHES, tmp_path, change], check=True, timeout=300)
    states = []
    for step in range(len(list(tmp_path.iterdir()))):
        shelf = Shelf(tmp_path / str(step), "study", None)
        shelf.sweep()
        folders = [shelf.folder(entry) for entry in shelf.entries()]
        states.append(sorted("".join((f / name).read_text() for name in "ab") for f in folders))
        revisions = sum(len(entry.history) for entry in shelf.entries() + shelf.binned())
        assert len(list(shelf.root.rglob("[ab]"))) == 2 * revisions
    turn = states.index(after)
    assert 1 < turn < len(states) - 1
    assert states == [["oldold"]] * turn + [after] * (len(states) - turn)
