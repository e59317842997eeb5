import pytest

QUICK = "tests.profiles.quick"


@pytest.fixture(autouse=True)
def quick_is_installed(install):
    install(
        "quick", adapters={"quick": f"{QUICK}:Quick", "quick-liveness": f"{QUICK}:QuickLiveness"}
    )
