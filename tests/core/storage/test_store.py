import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stook.core.model.errors import NotFoundError, StookError
from stook.core.storage.store import RevisionStore

# Makes a change again and again, each time on a new store, dying one file operation later.
CRASHES = """
import itertools, os, sys
from pathlib import Path
from stook.core.storage.store import RevisionStore

def fill(change, text):
    with change as draft:
        for name in "ab":
            (draft.folder / name).write_text(text)

for step in itertools.count():
    store = RevisionStore(Path(sys.argv[1], str(step)), "study", None)
    fill(store.adding("Trial", "trial"), "old")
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


def add(store, name, text="one"):
    with store.adding(name) as draft:
        (draft.folder / "file").write_text(text)
    return store.get(draft.id)


@pytest.fixture
def store(tmp_path):
    return RevisionStore(tmp_path, "study", None)


def test_entries_are_added_renamed_replaced_and_deleted(store):
    entry = add(store, " Trial  1 ")
    assert entry.name == "Trial 1"
    with store.replacing(entry) as draft:
        (draft.folder / "file").write_text("two")
        store.rename(entry.id, "Trial 2")
    (entry,) = store.entries()
    assert entry.name == "Trial 2"
    assert (store.folder(entry) / "file").read_text() == "two"
    store.delete(entry.id)
    assert store.entries() == []
    assert not list(store.root.rglob("file"))


def test_a_change_that_fails_or_comes_second_changes_nothing(store):
    stale = add(store, "Trial")
    with store.replacing(stale) as draft:
        (draft.folder / "file").write_text("two")
    with pytest.raises(StookError, match="meanwhile"), store.replacing(stale) as draft:
        (draft.folder / "file").write_text("lost update")
    with pytest.raises(FileNotFoundError), store.replacing(store.get(stale.id)) as draft:
        (draft.folder / "no" / "file").write_text("half")
    assert (store.folder(store.get(stale.id)) / "file").read_text() == "two"
    assert sorted(file.read_text() for file in store.root.rglob("file")) == ["one", "two"]


def test_changes_made_at_once_all_land(store):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: add(store, name, name), "abcdefghijkl"))
    held = {entry.name: (store.folder(entry) / "file").read_text() for entry in store.entries()}
    assert held == {name: name for name in "abcdefghijkl"}


def test_entries_are_private_until_shared_and_then_only_readable(tmp_path):
    mine, theirs = (RevisionStore(tmp_path, "study", user) for user in ("a", "b"))
    entry = add(mine, "Trial")
    assert theirs.entries() == []
    with pytest.raises(NotFoundError):
        theirs.get(entry.id)
    mine.share(entry.id, True)
    assert theirs.get(entry.id).name == "Trial"
    with pytest.raises(StookError, match="Only its owner"):
        theirs.delete(entry.id)


@pytest.mark.parametrize("id", ["", "..", "lock", "x" * 300, "a\0"])
def test_an_odd_id_is_simply_not_found(store, id):
    add(store, "Trial")
    with pytest.raises(NotFoundError):
        store.get(id)


def test_a_damaged_entry_keeps_its_files_and_hides_no_other(store):
    unreadable, misdirected, sound = (add(store, name) for name in "abc")
    (store.root / unreadable.id / "entry.json").write_text("{")
    store.folder(misdirected).rename(store.root / misdirected.id / "later")
    store.sweep()
    assert sound in store.entries()
    assert len(list(store.root.rglob("file"))) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("change", "after"),
    [
        ("fill(store.adding('Other'), 'new')", ["newnew", "oldold"]),
        ("fill(store.replacing(store.get('trial')), 'new')", ["newnew"]),
        ("store.delete('trial')", []),
        ("store.move_to_bin('trial')", []),
    ],
)
def test_dying_at_any_step_leaves_the_old_state_or_the_new_and_no_litter(tmp_path, change, after):
    subprocess.run([sys.executable, "-c", CRASHES, tmp_path, change], check=True, timeout=300)
    states = []
    for step in range(len(list(tmp_path.iterdir()))):
        store = RevisionStore(tmp_path / str(step), "study", None)
        store.sweep()
        folders = [store.folder(entry) for entry in store.entries()]
        states.append(sorted("".join((f / name).read_text() for name in "ab") for f in folders))
        revisions = sum(len(entry.history) for entry in store.entries() + store.binned())
        assert len(list(store.root.rglob("[ab]"))) == 2 * revisions
    turn = states.index(after)
    assert 1 < turn < len(states) - 1
    assert states == [["oldold"]] * turn + [after] * (len(states) - turn)
