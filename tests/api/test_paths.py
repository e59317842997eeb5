"""The server's paths are for its log alone."""

from pathlib import Path

import pytest

from biorig.server.paths import PathHider
from tests.api.served import documents

HIDE = PathHider([Path("/srv/our lab"), Path("/srv/our lab/data"), Path("/")])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/srv/our lab/server.toml [bench.a]: no", "server.toml [bench.a]: no"),
        ("nothing in /srv/our lab/data; run one", "nothing in the server's folder; run one"),
        ("cannot open '/dev/serial/by-id/x' or /dev/ttyS0", "cannot open 'x' or ttyS0"),
        (r"C:\Users\eve\lab.toml: no such file", "lab.toml: no such file"),
        ("2027/014/b, and/or https://toe.example/a/b, 1 / 2", None),
    ],
)
def test_a_path_is_cut_down_to_its_name(text, shown):
    assert HIDE.all(text) == (shown or text)


async def test_a_bench_whose_file_has_gone_is_told_of_without_its_path(serve, lab, caplog):
    served = await serve()
    await served.tester.do("/evaluations", **documents())
    (lab.folder / "outcomes.txt").unlink()
    told = await served.tester.refusal("/evaluations/e/start", 422)
    assert told.startswith("outcomes.txt: ")
    assert str(lab.folder) in caplog.text
