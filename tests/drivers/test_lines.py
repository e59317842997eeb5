from hypothesis import given
from hypothesis import strategies as st

from biorig_drivers.serial_port import MAX_LINE_BYTES, Line, Splitter

PIECES = st.sampled_from([b"\r", b"\n", b"\x02", b"\x03", b"OK", b" ", b"\xc3\xa9", b"\xff", b"> "])


@given(st.lists(PIECES).map(b"".join), st.integers(1, 7))
def test_how_the_bytes_arrive_changes_no_line(data, size):
    splitter = Splitter(">")
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert [line for chunk in chunks for line in splitter.feed(chunk)] == Splitter(">").feed(data)


def test_framing_colours_and_prompts_are_no_part_of_a_line():
    data = b"\x020012\x03\x1b[0;32mI (31) app: OK\x1b[0m\r\n\r\n> \xc3\xa9\tb\r> "
    splitter = Splitter("> ")
    assert splitter.feed(data) == [Line(text, True) for text in ("0012", "I (31) app: OK", "é\tb")]
    assert not splitter.is_mid_line


def test_an_endless_line_is_bounded_and_unsound():
    splitter = Splitter()
    for _ in range(100):
        assert splitter.feed(b"x" * 4096) == []
    assert splitter.feed(b"\nOK\n") == [Line("x" * MAX_LINE_BYTES, False), Line("OK", True)]
