"""The parsers, the rules of evidence and the finder. None of it needs adb."""

import json
import socket
from contextlib import suppress
from threading import Thread

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorig.errors import BadInput
from biorig.lab.devices import read_capture
from biorig.plugin import BenchFault, Decision, Options, Undecided
from biorig_adapters.android.lock_screen import Evidence
from biorig_adapters.finders import PhoneFinder
from biorig_drivers.android import adb, capture, dumpsys, logcat
from biorig_drivers.android.dumpsys import Counters
from biorig_drivers.android.logcat import Event, Kind

REJECT = "onAuthenticated(false), ID:0, Owner: com.android.systemui, isBP: false"
DUMP = (
    '{"service":"Face10","prints":[{"id":0,"count":1,"accept":1,"reject":2,"acquire":3,'
    '"lockout":0,"permanentLockout":0,"acceptCrypto":4}]}\nHAL Deaths: 1\n'
)


def test_every_capture_is_read_as_its_index_says(shared, lab):
    folder = shared / "data/android"
    index = json.loads((folder / "index.json").read_text())
    assert len(index) >= 16
    for entry in index:
        reading = read_capture(folder / entry["file"])
        assert {key: reading[key] for key in entry["reading"]} == entry["reading"], entry["file"]
    printed = lab.cli("android", "read", folder / entry["file"], "--json").stdout
    assert json.loads(printed) == reading


@pytest.mark.parametrize(
    "header",
    [
        "01-01 10:00:00.250  1000  1500  1500 V FaceService: ",
        "V/FaceService( 1500): ",
        "  1600000000.250  1500  1500 V FaceService: \0",
        "2027-01-01 10:00:00.250  1500-1500  FaceService  system_server  V  ",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_any_form_of_log_counts_each_repeat(tmp_path, header, encoding):
    (tmp_path / "log").write_bytes(f"{header}{REJECT}\r\n".encode(encoding) * 2)
    reading = read_capture(tmp_path / "log")
    assert (reading["accept"], reading["reject"], reading["modality"]) == (0, 2, "face")


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("Can't find service: face", "save the output of"),
        (DUMP[:60], "missing or cut"),
        (DUMP + DUMP.replace("Face10", "Fingerprint21"), "save each apart"),
    ],
)
def test_a_capture_that_says_nothing_sure_is_refused(tmp_path, text, cure):
    (tmp_path / "saved.txt").write_text(text)
    with pytest.raises(BadInput, match=f"saved.txt: .*{cure}"):
        read_capture(tmp_path / "saved.txt")


def test_what_only_looks_like_a_sign():
    operation = "Current operation: {{[1] Fingerprint{}Client, proto=3}}, State: {}".format
    states = [("Authentication", 2), ("Authentication", 3), ("Detect", 2)]
    assert [dumpsys.is_listening(operation(*state)) for state in states] == [True, False, False]
    assert logcat.parse(f"SomeApp: {REJECT}") is None
    name = "(id=0, flags=0x0) (current): deviceLocked=0, strongAuthRequired=0x0"
    line = f'User "{name}" (id=10, flags=0x13) (current): deviceLocked=1, strongAuthRequired=0x'
    assert dumpsys.trust(f"{line}304") == (10, True, False)
    assert dumpsys.trust(f"{line}8") == (10, True, True)
    assert dumpsys.screen_texts("ERROR: could not get idle state.") is None
    assert dumpsys.screen_texts('<hierarchy><node text="Verified"/>') is None


@given(st.integers(0, len(DUMP)), st.integers(0, 9), st.text('{}[]",:0e9-\n\0', max_size=6))
def test_a_damaged_dump_is_read_or_refused(at, lost, junk):
    damaged = DUMP[:at] + junk + DUMP[at + lost :]
    counters = dumpsys.counters(damaged, 0)
    assert counters is None or all(type(count) is int for count in counters)
    with suppress(ValueError):
        assert capture.read(damaged, 0)["user"] == 0


def evidence(rise, events, modality="fingerprint", **seen):
    made = Evidence(modality, Counters(1, *[5] * 6), True, events, **{"has_listened": True} | seen)
    made.count(Counters(1, *(5 + rise.get(name, 0) for name in Counters._fields[1:])))
    return made.result()


@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(Counters._fields[1:]), st.integers(0, 2)),
    st.lists(st.builds(Event, st.sampled_from(Kind), code=st.integers(0, 10)), max_size=4),
    st.fixed_dictionaries(dict.fromkeys(["unlocked", "locked_out", "has_stopped"], st.booleans())),
)
def test_no_accept_is_lost_and_no_reject_made_up(rise, events, seen):
    result, kinds = evidence(rise, events, **seen), {event.kind for event in events}
    signs = [bool(rise.get("accept")), Kind.ACCEPT in kinds, seen["unlocked"]]
    if any(signs[:2]) or (signs[2] and Kind.CREDENTIAL not in kinds):
        assert result.accepted
        assert all(signs) or "disagreement" in result.note
    elif isinstance(result, Decision):
        assert result.accepted == seen["unlocked"]
        assert rise.get("reject") or (rise.get("acquire") and "lockout" in result.note)


def test_the_rarer_rules():
    both = [Event(Kind.REJECT), Event(Kind.ACCEPT)]
    several = evidence({"accept": 1, "reject": 1}, both, unlocked=True)
    assert several == Decision(True, note="several decisions: 1 accept and 1 reject")
    assert isinstance(evidence({"reject": 1}, [Event(Kind.REJECT)], "face"), Undecided)
    assert isinstance(evidence({}, [Event(Kind.REJECT)]), BenchFault)
    assert isinstance(evidence({}, [Event(Kind.CREDENTIAL)], unlocked=True), BenchFault)
    assert evidence({"acquire": 1}, [Event(Kind.ACQUIRED, code=5)]).reason == "bad sample: too fast"
    assert evidence({"acquire": 2}, [Event(Kind.ACQUIRED, code=code) for code in (6, 7)]) is None


def plug_in(root, name, number, protocol):
    device = {"serial": name, "product": "Pixel 7", "busnum": "1", "devnum": number}
    interface = {"Class": "ff", "SubClass": "42", "Protocol": protocol}
    files = {f"1-{number}/{key}": value for key, value in device.items()}
    files |= {f"1-{number}:1.0/bInterface{key}": value for key, value in interface.items()}
    for path, value in files.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(f"{value}\n")


def test_the_finder_asks_only_a_running_server_for_its_list(tmp_path, monkeypatch):
    for name, number, protocol in ("NEW", 2, "01"), ("BARRED", 3, "01"), ("FASTBOOT", 4, "03"):
        plug_in(tmp_path, name, number, protocol)
    (tmp_path / "001").mkdir()
    (tmp_path / "001/002").touch()
    monkeypatch.setattr(adb, "SYSFS", tmp_path)
    monkeypatch.setattr(adb, "NODES", tmp_path)
    monkeypatch.setenv("PATH", "")
    rows = (
        b"* daemon started successfully *\nGOOD   device usb:1-5 product:p model:Moto_G device:d\n"
        b"SHY    unauthorized usb:1-6\nDOWN\toffline\nUDEV   no permissions (udev rules?)\n"
    )
    asked = []

    def answer(server):
        with server.accept()[0] as client:
            asked.append(client.recv(100))
            client.sendall(b"OKAY%04x%s" % (len(rows), rows))

    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(server.getsockname()[1]))
        Thread(target=answer, args=[server], daemon=True).start()
        found = {thing.address: thing for thing in PhoneFinder(Options()).find()}
    assert asked == [b"000ehost:devices-l"]
    good = found.pop("GOOD")
    assert (good.description, good.problem) == ("Android phone Moto G", None)
    cures = {"NEW": "adb devices", "BARRED": "plugdev", "SHY": "allow USB", "DOWN": "offline"}
    cures |= {"UDEV": "plugdev", None: "apt install adb"}
    assert found.keys() == cures.keys()
    assert all(cure in found[address].problem for address, cure in cures.items())
