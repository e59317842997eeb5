"""A starting set of files, which runs as it is against the simulator."""

from pathlib import Path

from harness.errors import BadInput
from harness.files.evaluation import bundled_profiles
from harness.lab.output import output_folder

_STARTER = Path(__file__).with_name("starter")


def init(folder: str | Path = ".") -> list[Path]:
    """Returns the files that it wrote, the evaluation file first."""
    sources = {
        Path(folder, "evaluation.toml"): _STARTER / "evaluation.toml",
        Path(folder, "profile.toml"): bundled_profiles()["fingerprint-example"],
        Path(folder, "crew.csv"): _STARTER / "crew.csv",
    }
    with output_folder(folder):
        if taken := [str(target) for target in sources if target.exists()]:
            raise BadInput(f"{', '.join(taken)}: already there; name another folder")
        for target, source in sources.items():
            target.write_bytes(source.read_bytes())
    return list(sources)
