import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(params=["openmpi", "mpich"])
def family(request):
    """Runs a test once for each MPI."""
    return request.param
