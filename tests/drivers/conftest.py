from tests.adapters.ef01.conftest import bench  # noqa: F401
