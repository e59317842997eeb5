"""A download is named for what it is of, whatever that is called."""

from email.message import Message
from email.utils import collapse_rfc2231_value

import pytest

from biorig.api.downloads import download


@pytest.mark.parametrize(
    ("id_", "begins"),
    [
        ("lock", "lock-"),
        ("2027/014", "2027-014-"),
        ("指紋 ताला", "指紋-ताला-"),
        ('../"a";\r\nb\\%\u202e', "a-b-"),
        ("/", ""),
        ("é" * 200, "é" * 50 + "-"),
    ],
)
def test_any_id_gives_a_safe_name(id_, begins):
    header = download("report.pdf", b"", id_, "issue 2").headers["content-disposition"]
    assert header.isascii()
    (message := Message())["Content-Disposition"] = header
    *_, (key, name) = message.get_params(header="Content-Disposition")
    assert (key, collapse_rfc2231_value(name)) == ("filename", f"{begins}issue-2-report.pdf")
