import pytest

pytest.register_assert_rewrite("cubex", "perfetto", "harness", "recording", "actor", "nodes")

from actor import Job  # noqa: E402
from nodes import Cluster  # noqa: E402


@pytest.fixture(params=["openmpi", "mpich"])
def family(request):
    """Runs a test once for each MPI."""
    return request.param


@pytest.fixture
def start_job(tmp_path):
    """Starts recordings of the actor in the test's folder, and ends what is left of them."""
    jobs = []

    def start(*arguments, **options):
        jobs.append(Job(tmp_path, *arguments, **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.end()


@pytest.fixture
def cluster(tmp_path):
    made = Cluster(tmp_path)
    yield made
    made.power_off()
