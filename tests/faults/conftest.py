import multiprocessing
import os

import pytest

# `make faults` raises these.
KILLS = int(os.environ.get("KILLS", 4))
FAULTS = int(os.environ.get("FAULTS", 1))
"""Of each other kind."""
MUTATIONS = int(os.environ.get("MUTATIONS", 300))


@pytest.fixture(scope="session")
def processes():
    """Starts processes that have imported everything already, so that kills land in real work."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.faults.test_kills", "tests.faults.test_fuzz"])
    return context
