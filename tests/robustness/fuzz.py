"""Fuzzes our own parsers, one at a time. It needs `pip install atheris`.

    python -m tests.robustness.fuzz TARGET FOLDER -max_total_time=60

Anything but a result or the parser's own refusal is a fault, and so is a slow call. The first
input that shows each fault is saved in FOLDER, and the search goes on.
"""

import asyncio
import copy
import io
import sys
import time
import tomllib
import traceback
from contextlib import suppress
from datetime import date
from functools import cache
from hashlib import sha256
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import tomli_w
import xlsxwriter
from msgspec import json

if __name__ == "__main__":
    import atheris

    # Left open, so that it also takes in what is imported on first use.
    atheris.instrument_imports(include=["biorig", "biorig_drivers", "biorig_adapters"]).__enter__()

from biorig import scores
from biorig.errors import BadInput
from biorig.files.scores.matrix import read_matrix
from biorig.files.tables import read_crew
from biorig.lab.reports import issue as issuing
from biorig.lab.reports import verify
from biorig.lab.setup import check
from biorig.report.evidence import signing
from biorig.store.store import Store
from biorig_drivers import serial_port, synaptics, upek
from biorig_drivers.android import capture
from biorig_drivers.ef01 import link as ef01
from biorig_drivers.serial_port import LinkError
from biorig_drivers.usb_bus import UsbError
from tests.support.lab import EVALUATOR, ROOT, LabFolder, attack, mated, non_mated

SLOW_S = 2
AWKWARD = [
    *(0, -1, 1, 2, 10**7, 2**63 - 1, 0.5, 1e-320, 1e308, float("inf"), float("nan"), True),
    *("", " ", "x", "~x", "\0", "(", "{", "{x}", "\x1b[2J", "a" * 300, "..", "http://["),
    *("9999-12-31T23:59:59Z", "2020-01-01T00:00:00", date.max, [], [[]], [0], [""], {}, {"": {}}),
]
ROWS = [["reference", "probe", "score"], ["a", "a", 0.9], ["a", "b", 0.1], ["b", "b", 0.7]]
CREW = [["id", "person", "consent"], ["S1", "P1", "2026-01-31"], [7, "P2", "yes"]]


def edited(document, data):
    """Each four bytes drop a value, or replace it by an awkward one or by another of its own."""
    document = copy.deepcopy(document)
    for at in range(0, min(len(data), 16) - 3, 4):
        places = list(_places(document))
        (holder, key), how = places[int.from_bytes(data[at : at + 2]) % len(places)], data[at + 2]
        alike = [h[k] for h, k in places if k == key or type(h[k]) is type(holder[key])]
        if how < 32:
            del holder[key]
        else:
            values = AWKWARD if how < 176 else alike
            holder[key] = copy.deepcopy(values[data[at + 3] % len(values)])
    return document


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)


def saved(file, data):
    file.write_bytes(data)
    return file


def zipped(members):
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def unzipped(data):
    with ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


SHEET = "xl/worksheets/sheet1.xml"


def workbook(rows):
    with xlsxwriter.Workbook(packed := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("E2:E3", "")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return unzipped(packed.getvalue())


BOOKS = {"scores": workbook(ROWS), "crew": workbook(CREW)}


def frames(data, _):
    with suppress(LinkError):
        ef01.decode(io.BytesIO(data).read)
    for decode in (upek.decode, synaptics.decode, synaptics.decode_version):
        with suppress(UsbError):
            decode(data)


def serial_lines(data, _):
    """However the bytes are cut up on their way, the sound lines are the same."""
    whole, piecemeal = serial_port.Splitter(">").feed(data), serial_port.Splitter(">")
    pieces = [line for at in range(0, len(data), 7) for line in piecemeal.feed(data[at : at + 7])]
    assert [line for line in pieces if line.is_sound] == [line for line in whole if line.is_sound]


def android(data, _):
    try:
        json.encode(capture.read(data.decode(errors="replace"), 0))
    except ValueError as error:
        if "; save " not in str(error):
            raise


def score_file(data, folder):
    systems = scores.read([saved(folder / "scores", data)])
    scores.measure_each(systems, scores.MeasureOptions(bootstrap=0))


def score_classes(data, folder):
    scores.read(mated=[saved(folder / "a", data)], non_mated=[saved(folder / "b", b"1\n2\n")])


def table(data, folder):
    with suppress(BadInput):
        read_matrix(saved(folder / "crew.csv", data))
    read_crew(folder / "crew.csv")


def sheet(data, folder):
    with suppress(BadInput):
        read_crew(saved(folder / "crew.xlsx", zipped(BOOKS["crew"] | {SHEET: data})))
    score_file(zipped(BOOKS["scores"] | {SHEET: data}), folder)


def toml(data, folder):
    check.check(saved(folder / "any.toml", data))


@cache
def _documents(pattern):
    return [(file, tomllib.loads(file.read_text("utf-8"))) for file in sorted(ROOT.glob(pattern))]


def profile(data, folder):
    documents = _documents("profiles/biorig_profiles/*.toml")
    document = documents[sum(data[:1]) % len(documents)][1]
    toml(tomli_w.dumps(edited(document, data[1:])).encode(), folder)


def evaluation(data, folder):
    documents = _documents("examples/*/evaluation.toml")
    file, document = documents[sum(data[:1]) % len(documents)]
    if not (beside := folder / file.parent.name).exists():
        beside.mkdir()
        for each in file.parent.iterdir():
            (beside / each.name).symlink_to(each)
    toml(tomli_w.dumps(edited(document, data[1:])).encode(), beside)


@cache
def _bundle(folder):
    async def issue(lab):
        await lab.run_until(4)
        await lab.withdraw(seq=lab.attempts()[-1].seq)
        await lab.run()
        lab_file = saved(folder / "lab.toml", b'name = "Lab"')
        lab.evaluation.authorise(EVALUATOR, lab_file=lab_file)

    tests = mated(min_subjects=2, min_hours_after_enrolment=1e-9), non_mated(), attack()
    lab = LabFolder(folder / "lab").write(*tests, words="match error match non_match " * 50)
    asyncio.run(issue(lab))
    with Store(lab.store) as store:
        return unzipped(
            lab.evaluation.call(issuing.issued, number=1)["evidence.zip"]
        ), signing.lab_key(store)


def bundle(data, folder):
    """Whoever makes a bundle can also hash and sign it, whatever its events are."""
    members, key = _bundle(folder)
    events = [json.decode(line)["body"] for line in members["journal.jsonl"].splitlines()]
    journal, head = [], bytes(32)
    for seq, event in enumerate(edited(events, data), 1):
        head = sha256(head + json.encode(event)).digest()
        journal.append(json.encode({"seq": seq, "hash": head.hex(), "body": event}))
    manifest = json.encode(json.decode(members["manifest.json"]) | {"marks": {seq: head.hex()}})
    forged = {"manifest.json": manifest, "manifest.sig": key.sign(manifest)}
    archive(zipped(members | forged | {"journal.jsonl": b"\n".join(journal)}), folder)


def archive(data, folder):
    verify.verify_bundle(saved(folder / "evidence.zip", data))


def parquet():
    pl.DataFrame(ROWS[1:], ROWS[0], orient="row").write_parquet(packed := io.BytesIO())
    return packed.getvalue()


def _text(rows, separator):
    return "\n".join(separator.join(map(str, row)) for row in rows).encode()


MATRIX = b",a,b\na,0.9,0.1\nb,0.2,0.8\n"
EDITS = [bytes([n, 0, n, 7 * n, n]) for n in range(32)]
# Each target's first inputs. More can be put into FOLDER/inputs.
SEEDS = {
    frames: lambda _: [
        ef01.encode(ef01.Frame(7, b"\0")),
        upek.encode(upek.Kind.DATA, 1, b"abc"),
        b"\0\0\xfe\x01\x13\x01\0",
    ],
    serial_lines: lambda _: [b"> \x1b[1mMATCH 7\r\n\x02NO\x03"],
    android: lambda _: [
        b"01-01 10:00:00.000 1 1 V FingerprintService: Acquired: 1 0\n"
        b'{"service":"Fingerprint Manager","prints":[{"id":0,"count":1,"accept":1,"reject":0,'
        b'"acquire":0,"lockout":0,"permanentLockout":0}]}\n'
        b'<hierarchy><node text="Not recognised"/></hierarchy>'
    ],
    score_file: lambda _: [
        *(_text(ROWS, ","), _text(ROWS[1:], " "), MATRIX, parquet()),
        b'is_bonafide;species;score;group\n1;;0,9;f\n0;"print";0,2;m\n',
        b"a a a1 0.9\na attack/x b1 0.2\n# so\na b b2 0.1\n",
    ],
    score_classes: lambda _: [b"0.9\n\n0.8\nnan\n", b"score\n1\n2\n"],
    table: lambda _: [_text(CREW, ";"), _text(CREW, ",").decode().encode("utf-16"), MATRIX],
    sheet: lambda _: [book[SHEET] for book in BOOKS.values()],
    toml: lambda _: [(ROOT / "profiles/biorig_profiles/fingerprint-example.toml").read_bytes()],
    profile: lambda _: EDITS,
    evaluation: lambda _: EDITS,
    bundle: lambda _: EDITS,
    archive: lambda folder: [zipped(_bundle(folder)[0])],
}


def main(name, folder, *options):
    target, folder, seen = globals()[name], Path(folder), set()
    (inputs := folder / "inputs").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target](folder)):
        with suppress(BadInput):
            target(saved(inputs / f"seed-{number}", seed).read_bytes(), folder)

    def one(data):
        began = time.process_time()
        try:
            with suppress(BadInput):
                target(data, folder)
            assert time.process_time() - began < SLOW_S, "slow"
        except (Exception, pl.exceptions.PanicException) as error:
            ours = [f for f in traceback.extract_tb(error.__traceback__) if str(ROOT) in f.filename]
            where = f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
            if where not in seen:
                seen.add(where)
                print(f"FAULT {saved(folder / where, data)}: {error!s:.200}", flush=True)

    atheris.Setup([sys.argv[0], str(inputs), f"-artifact_prefix={folder}/", *options], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
