"""The framing, against real captures and against every small corruption."""

import csv
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorig_drivers.ef01 import link
from biorig_drivers.ef01.link import OutOfStep
from biorig_drivers.ef01.module import Hit, Module, Verification
from biorig_drivers.serial_port import LinkError
from biorig_simulators.ef01 import simulator


class Recording:
    """A port that answers each write with the next recorded reply."""

    address = "a recording"

    def __init__(self, *replies):
        self.replies, self.written, self.waiting = list(replies), [], BytesIO()

    def write(self, data):
        self.written.append(data)
        self.waiting = BytesIO(self.waiting.read() + (self.replies.pop(0) if self.replies else b""))

    def read(self, size, deadline):
        return self.waiting.read(size)

    def unread(self):
        return b""  # the worst case: whatever is stale arrives only after the command

    def drain(self, deadline):
        self.waiting.read()


@pytest.fixture
def real(shared):
    with (shared / "data/serial/serial-exchanges.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {
            row["meaning"]: bytes.fromhex(row["hex"]) for row in rows if row["family"] == "ef01"
        }


def starting(real, words):
    (frame,) = (frame for meaning, frame in real.items() if meaning.startswith(words))
    return frame


def test_every_real_frame_is_read_and_written_back(real):
    assert len(real) == 12
    for data in real.values():
        assert link.encode(link.decode(BytesIO(data).read)) == data


def test_a_real_r503_exchange(real):
    ok = real["R503 OK"]
    replies = (starting(real, f"R503 {what}") for what in ("status", "Search hit", "Search miss"))
    port = Recording(ok, next(replies), ok, *replies)
    module = Module(port)
    parameters = module.greet()
    assert parameters == (4, 0, 200, 3, 0xFFFFFFFF, 128, 57_600)
    assert module.capture()
    assert module.search(1, 0, 200) == Hit(slot=1, score=96)
    assert module.search(1, 0, 200) is None
    assert port.written[:3] == [
        real[f"R503 {name}"] for name in ("VfyPwd", "ReadSysPara", "GenImg")
    ]


def test_a_real_adafruit_exchange(real, monkeypatch):
    monkeypatch.setattr("biorig_drivers.ef01.module.SETTLE_S", 0)
    ok, before, after = (
        real["R503 OK"],
        *(starting(real, f"Adafruit 4750 capacity 80, {n} B") for n in (64, 128)),
    )
    port = Recording(
        ok, before, ok, after, ack(bytes(33)), ok + simulator.frame(0xFFFFFFFF, 8, b"t")
    )
    module = Module(port)
    assert module.greet()[2:] == (80, 3, 0xFFFFFFFF, 64, 115_200)
    module.set_parameter(6, 2)
    assert module.parameters().packet_bytes == 128
    assert (module.occupied(80), module.template(1)) == (set(), b"t")
    sent = ("SetSysPara packet size 128", "R503 ReadSysPara", "index page 0", "UpChar buffer 1")
    assert port.written[2:] == [real[meaning] for meaning in sent]


def ack(payload):
    return simulator.frame(0xFFFFFFFF, simulator.ACK, payload)


HIT, MISS = ack(b"\0\0\5\0\x60"), ack(b"\x09\1\xee\0\0")
SAME, OTHER = ack(b"\0\0\x60"), ack(b"\x08\0\x07")


def verified(*replies):
    module = Module(Recording(ack(b"\0"), ack(bytes(17)), *replies))
    module.greet()
    return Verification(module, 5).run()


@given(
    st.integers(0, 2**32 - 1), st.sampled_from([1, 2, 7, 8]), st.binary(min_size=1, max_size=256)
)
def test_the_driver_and_the_simulator_agree(address, kind, payload):
    sent = simulator.frame(address, kind, payload)
    assert link.decode(BytesIO(sent).read, address) == (kind, payload)
    assert link.encode(link.Frame(kind, payload), address) == sent


@pytest.mark.parametrize("frame", [HIT, MISS])
def test_no_flipped_bit_or_lost_byte_gives_a_decision(frame):
    for at in range(len(frame)):
        head, tail = frame[:at], frame[at + 1 :]
        for middle in [b"", *(bytes([frame[at] ^ 1 << bit]) for bit in range(8))]:
            with pytest.raises(LinkError):
                verified(head + middle + tail, SAME)


@pytest.mark.parametrize(
    "replies",
    [
        (HIT + MISS, OTHER, OTHER, MISS, OTHER),
        (HIT + ack(b"\x09"), OTHER, OTHER, MISS, OTHER),  # the real reply is a short one
        (HIT + MISS[:-1] + b"?", OTHER, OTHER, MISS, OTHER),  # or is corrupt as well
        (HIT + ack(b"\x01"), OTHER, OTHER, MISS, OTHER),
        (HIT + ack(b"\xfe"), OTHER, OTHER, MISS, OTHER),
        (HIT, OTHER, MISS, OTHER),  # or is lost
        (HIT + MISS,),  # and then the link dies
        (HIT, OTHER, b"\x55"),  # a restart here must not turn a possible accept into an ERROR
        (HIT, OTHER, ack(b"\xfe")),
        (MISS + HIT, SAME, SAME, HIT, SAME),  # a stale reject must not hide an accept either
        (SAME + MISS, OTHER),
        (ack(b"\0") + MISS, OTHER),
        (ack(b"\0\0\6\0\x60"), SAME),  # for another slot
    ],
)
def test_a_stale_reply_gives_no_decision(replies):
    with pytest.raises(OutOfStep):
        verified(*replies)


@pytest.mark.parametrize(
    "then", [b"", SAME[:5], SAME[:-1] + b"?", b"\x55", ack(b"\x01"), b"noise" + SAME], ids=repr
)
def test_an_accept_stands_when_the_link_then_fails(then):
    assert verified(HIT, then) == (True, 96)


def test_an_accept_stands_when_the_compare_is_echoed():
    assert verified(HIT, simulator.frame(0xFFFFFFFF, simulator.COMMAND, b"\3") + SAME, SAME) == (
        True,
        96,
    )


def test_a_stale_accept_does_not_lend_its_score_to_a_real_one():
    assert verified(ack(b"\0\0\5\0\xc8") + HIT, SAME, SAME) == (True, 96)


def test_an_accept_that_repeats_is_real_whichever_way_it_was_asked():
    assert verified(HIT, OTHER, HIT, OTHER) == (True, 96)
    assert verified(MISS, SAME, MISS, SAME) == (True, 96)


def test_an_image_that_lost_a_whole_frame_is_refused():
    data = [simulator.frame(0xFFFFFFFF, kind, bytes(128)) for kind in [2] * 286 + [8]]
    module = Module(Recording(ack(b"\0"), ack(bytes(17)), ack(b"\0") + b"".join(data)))
    module.greet()
    with pytest.raises(LinkError, match="frames were lost"):
        module.image()
