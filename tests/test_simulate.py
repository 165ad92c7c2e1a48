"""Where `simulate` may write."""

import pytest

import edgebayes
from edgebayes_runtime import InputError


def test_it_replaces_its_own_recordings_and_hides_no_others(tmp_path):
    for seed in range(2):
        edgebayes.simulate(tmp_path, seconds=0.1, seed=seed)
    (tmp_path / "normal/monday.wav").touch()
    with pytest.raises(InputError, match=r"other data, such as monday\.wav"):
        edgebayes.simulate(tmp_path, seconds=0.1)
