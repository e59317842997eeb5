import pytest

ADAPTERS = "Healthy Detector Matches KeepsOldRemove Ported SetsAFlag SetsAFlagWhenMade Films"


@pytest.fixture(autouse=True)
def installed(install):
    install(
        "capabilities",
        adapters={name: f"tests.plugin.plugins:{name}" for name in ADAPTERS.split()},
        imagers={"old": "tests.plugin.plugins:GivesBytes"},
        matchers={"old": "tests.plugin.plugins:TakesBytes"},
    )
