from tests.adapters.imaging.conftest import serving  # noqa: F401
