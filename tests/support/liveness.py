"""The TESTs of a TOE that only detects attacks, and its simulated bench."""

import tomllib

from tests.support.lab import ROOT, attack, mated

_STARTER = ROOT / "harness/biorig/lab/setup/starter/benches/liveness.toml"


def bona_fide(**keys):
    criteria = [{"metric": "bpcer", "at_most": 0.5}]
    return mated(**{"id": "live", "presentation": "bona_fide", "criteria": criteria} | keys)


def spoofs(**keys):
    own = {"attack": "presentation_attack", "settings": [{"id": "print"}], "controls": 0}
    return attack(**own | {"criteria": [{"metric": "apcer", "at_most": 0}]} | keys)


def service(detect=(), **simulator):
    """The bench that `biorig init` writes, with a TOE that makes only the errors given."""
    bench = tomllib.loads(_STARTER.read_text())["bench"]
    steps = {k: v for k, v in (bench["detect"] | dict(detect)).items() if v is not None}
    return bench | {
        "detect": steps,
        "simulator": {"threshold": 0.5, "fta": 0, "fnmr": 0} | simulator,
    }
