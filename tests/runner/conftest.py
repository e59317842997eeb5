import pytest

from tests.runner.plugins import Wayward


@pytest.fixture
def wayward(install):
    """Installs the adapter as any package would, and gives a maker of [bench] tables."""
    install(
        "wayward",
        adapters={"wayward": "tests.runner.plugins:Wayward", "broken": "no_such_module:Adapter"},
    )
    Wayward.calls.clear()

    def bench(options=None, **does):
        timing = {"timeout_s": 0.2, "device_timeout_s": 0.2, "reopen_s": 0.5}
        scripts = {call: script.split() for call, script in does.items()}
        return {"adapter": "wayward", "does": scripts} | timing | (options or {})

    return bench
