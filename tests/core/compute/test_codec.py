from pathlib import Path

import msgpack
import numpy as np
import pandas as pd
import pytest

from stook.core.compute import codec
from stook.core.model.block import Variable


def test_nested_values_come_back_as_they_were():
    frame = pd.DataFrame({"x": [1.5, np.nan]}, index=pd.Index(["NA", "007"], name="case"))
    plain = {"a": (1, [None, 2.5]), 3: Path("a/b"), "v": Variable("lai", clock="date")}
    array, names = np.arange(6.0).reshape(2, 3).T, np.array(["a", "b"], dtype=object)
    back = codec.unpack(codec.pack([plain, frame, array, names]))
    assert back[0] == plain
    pd.testing.assert_frame_equal(back[1], frame)
    np.testing.assert_array_equal(back[2], array, strict=True)
    np.testing.assert_array_equal(back[3], names, strict=True)


@pytest.mark.parametrize(
    "name", ["os:system", "stook.core.compute.codec:Path", "stook.core.compute.codec:pack"]
)
def test_unpacking_builds_nothing_but_stooks_own_records(name):
    with pytest.raises(ValueError, match="is not"):
        codec.unpack(msgpack.packb(msgpack.ExtType(5, codec.pack([name, {}]))))
