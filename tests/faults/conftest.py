import multiprocessing
import os

import pytest

KILLS = int(os.environ.get("KILLS", 4))
"""`make faults` raises these."""
MUTATIONS = int(os.environ.get("MUTATIONS", 300))


@pytest.fixture(scope="session")
def processes():
    """Starts processes that have imported everything already, so that kills land in real work."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.faults.test_kills", "tests.faults.test_fuzz"])
    return context
