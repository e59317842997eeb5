import pytest


@pytest.fixture(autouse=True)
def quick_is_installed(install):
    install("quick", adapters={"quick": "tests.profiles.quick:Quick"})
