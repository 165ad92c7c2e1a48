import os
from pathlib import Path

import pytest
from hypothesis import settings

import edgebayes
from support import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Firmware is built once per checkout, and never into the user's own cache.
os.environ["XDG_CACHE_HOME"] = str(ROOT / "build/cache")


@pytest.fixture(scope="session")
def public_data():
    """The public data sets that docs/figures.md credits. They are not part of the project."""
    folder = Path(os.environ.get("EDGEBAYES_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set EDGEBAYES_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A folder of simulated recordings, with class folders and a manifest."""
    return edgebayes.simulate(tmp_path_factory.mktemp("simulated"), seconds=1.5).parent


@pytest.fixture(scope="session")
def simulated_model(simulated, tmp_path_factory):
    """A band model of them that fits every target."""
    path = tmp_path_factory.mktemp("model") / "simulated.ebb"
    edgebayes.train(simulated, path, window=1024)
    return path
