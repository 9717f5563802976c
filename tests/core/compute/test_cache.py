import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import diskcache
import numpy as np
import pytest

from stook.core.compute.cache import Cache

RESULTS = {"small": np.arange(100.0), "large": np.arange(100_000.0)}


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    if (at := data.find(np.float64(77).tobytes())) >= 0:
        data[at] ^= 1
        file.write_bytes(data)


def each(pattern, harm):
    return lambda folder: [harm(file) for file in list(folder.rglob(pattern)) if file.is_file()]


DAMAGE = {
    "deleted": shutil.rmtree,
    "index deleted": each("*.db", lambda file: file.unlink()),
    "emptied": each("*", lambda file: file.write_bytes(b"")),
    "overwritten": each("*", lambda file: file.write_bytes(b"garbage" * 999)),
    "cut short": each("*", lambda file: file.write_bytes(file.read_bytes()[:5000])),
    "one bit": each("*", flip_a_bit),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_a_miss_and_then_all_users_share_the_rebuilt_cache(tmp_path, damage):
    server, job = (Cache(tmp_path / "cache", 10**9) for _ in range(2))
    for key, result in RESULTS.items():
        job.set(key, result)
        assert key in server
    DAMAGE[damage](tmp_path / "cache")
    assert [server.get(key) for key in RESULTS] == [None, None]
    for key, result in RESULTS.items():
        job.set(key, result)
        np.testing.assert_array_equal(server.get(key), result)


def test_the_oldest_results_make_room_and_the_limit_holds(tmp_path):
    cache = Cache(tmp_path / "cache", 3_000_000)
    for number in range(12):
        cache.set(str(number), RESULTS["large"])
        assert str(number) in cache
        assert sum(file.stat().st_size for file in tmp_path.rglob("*.*")) <= 3_000_000
    cache.set("too large", np.zeros(10**6))
    assert [key in cache for key in ("0", "too large", "11")] == [False, False, True]


def test_a_busy_cache_is_not_taken_for_a_damaged_one(tmp_path):
    def use(number):
        cache = Cache(tmp_path / "cache", 10**9)
        for step in range(10):
            cache.set(f"{number} {step}", step)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(16)))
    cache = Cache(tmp_path / "cache", 10**9)
    assert [cache.get(f"{n} {step}") for n in range(16) for step in range(10)] == [*range(10)] * 16


def test_nothing_in_the_folder_is_unpickled(tmp_path, monkeypatch):
    with diskcache.Cache(tmp_path / "cache") as planted:
        planted["key"] = {"a": "pickle"}
    monkeypatch.setattr(pickle, "load", lambda *_: pytest.fail("It was unpickled"))
    assert Cache(tmp_path / "cache", 10**9).get("key") is None
