"""The same trials, laid out as each tool of the field writes them, read as the same scores."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from biorig.errors import BadInput
from biorig.files.scores.comparisons import read_classes, read_scores


class Trial(NamedTuple):
    kind: str  # target, nontarget or spoof
    claimed: str
    real: str
    sample: str
    score: float
    attack: str = "bonafide"

    def line(self, form):
        is_target, is_spoof = self.kind == "target", self.kind == "spoof"
        return form.format(
            **self._asdict(),
            flag=int(is_target),
            sign=1 if is_target else -1,
            truth=is_target,
            decision=int(self.score > 1),
            verdict="accept" if self.score > 1 else "reject",
            cm="spoof" if is_spoof else "bonafide",
            system=self.attack if is_spoof else "-",
            tag="AC1" if is_spoof else "-",
        )


def _trials():
    random = np.random.default_rng(0)

    def score(mean):
        return round(float(random.normal(mean)), 4)

    for n in range(60):
        yield Trial("target", f"p{n % 6}", f"p{n % 6}", f"u{n}", score(2))
    for n in range(60):
        yield Trial("nontarget", f"p{(n + 1) % 6}", f"p{n % 6}", f"u{n}", score(0))
    for n in range(60):
        yield Trial("spoof", f"p{n % 6}", f"p{n % 6}", f"s{n}", score(1), f"A0{n % 3 + 7}")


ALL = list(_trials())
MATED, NON_MATED, ATTACKS = ALL[:60], ALL[60:120], ALL[120:]
PAIRS, PRESENTED = MATED + NON_MATED, MATED + ATTACKS


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(trials, form, name="s.txt"):
    """The last line of `form` is each trial's, and those before it stand at the top."""
    *top, row = form.split("\n")
    Path(name).write_text("\n".join([*top, *(trial.line(row) for trial in trials)]) + "\n")
    return Path(name)


def scores_of(trials):
    return sorted(trial.score for trial in trials)


def assert_read(found, trials, pad=False, species=None):
    rows = found.comparisons
    mated, non_mated = rows.classes()
    of = {kind: [t for t in trials if t.kind == kind] for kind in ("target", "nontarget", "spoof")}
    assert rows.pad == pad
    assert sorted(rows.score[mated]) == scores_of(of["target"])
    assert sorted(rows.score[non_mated]) == scores_of(of["spoof" if pad else "nontarget"])
    assert len(rows.score) == len(trials)
    if species:
        own = rows.species.codes == rows.species.names.index("A08")
        assert sorted(rows.score[own]) == scores_of(t for t in trials if t.attack == "A08")


@pytest.mark.parametrize(
    "form",
    [
        "{claimed} {sample} {kind} {score}",
        "{claimed} {sample} {score} {kind}",
        "{claimed} {sample} {score} {flag}",
        "{claimed},{sample},{truth},{score}",
        "{flag} {claimed}/a.wav {real}/{sample}.wav {score}",
        "{score} {flag} {claimed} {sample}",
        "{score} {kind}",
        "{score} {sign}",
        "{sample} {flag} {score}",
        "{claimed} {real} {flag} {score}",
        "{claimed} {sample} {flag} {score} {decision}",
        "{claimed} {sample} {kind} {score} {verdict}",
        "{claimed} {real} {score} {decision}",
        "{claimed} {real} {sample} {score} {decision}",
        "{claimed} {real} {score} 0",
        "{claimed} {real} {decision} {score}",
        "{flag}.000e+00 {score}",
        "label,cosine\n{flag},{score}",
        "reference,probe,score,status\n{claimed},{real},{score},{verdict}",
        "modelid\tsegmentid\tside\ttargettype\tLLR\n{claimed}\t{sample}\ta\t{kind}\t{score}",
        "enroll,test,target,score\n{claimed},{sample},{flag},{score}",
        "reference,probe,score,type\n{claimed},{sample},{score},{kind}",
        "enrollTempl verifTempl simScore returnCode\n{claimed} {real} {score} 0",
    ],
)
def test_a_matchers_scores(form):
    assert_read(read_scores(written(PAIRS, form)), PAIRS)


@pytest.mark.parametrize("trials", [ALL, PRESENTED])
@pytest.mark.parametrize(
    ("form", "species"),
    [
        ("{attack} {kind} {score}", True),
        ("{claimed} {attack} {kind} {score}", True),
        ("{claimed} {sample} {attack} {kind} {score}", True),
        ("{claimed} {sample} {score} {kind}", False),
        ("{claimed} {sample} {cm} {kind} {score}", False),
        ("{claimed}-alaw {sample}-alaw alaw ita_tx {attack} {kind} notrim eval {score}", True),
        ("reference,probe,type,score\n{claimed},{real},{kind},{score}", False),
        (
            "spk\tfilename\tcm-label\tasv-label\tasv-score\n{claimed}\t{sample}\t{cm}\t{kind}\t{score}",
            False,
        ),
    ],
)
def test_speaker_verification_with_attacks(form, species, trials):
    assert_read(read_scores(written(trials, form)), trials, species=species)


@pytest.mark.parametrize(
    ("form", "species"),
    [
        ("{sample} {system} {cm} {score}", True),
        ("{real} {sample} - {system} {cm} {score}", True),
        ("{real} {sample} {score} {cm}", False),
        ("{sample} {cm} {score}", False),
        ("{real} {sample} alaw ita_tx {attack} {cm} notrim eval {score}", True),
        ("{real} {sample} F - - - {tag} {attack} {cm} - {score}", True),
        ("file,label,attack_type,score\n{sample},{cm},{system},{score}", True),
        ("utt,attack,key,score\n{sample},{system},{cm},{score}", True),
    ],
)
def test_countermeasures(form, species):
    assert_read(read_scores(written(PRESENTED, form)), PRESENTED, True, species)


def test_bobs_attacks_are_no_non_mated_rows_beside_a_label():
    trials = PAIRS + [trial._replace(real="attack") for trial in ATTACKS]
    assert_read(read_scores(written(trials, "{claimed} {real} {sample} {flag} {score}")), ALL)


def test_attacks_among_bona_fide_pairs_whose_ids_tell_the_mated():
    form = "reference,probe,label,score\n{claimed},{real},{cm},{score}"
    assert_read(read_scores(written(ALL, form)), ALL)


@pytest.mark.parametrize(
    ("trials", "scores", "key"),
    [
        (PAIRS, "{claimed} {sample} {score}", "{claimed} {sample} {kind}"),
        (PAIRS, "{sample} {claimed} {score}", "{claimed} {sample} {kind}"),
        (PAIRS, "{score} {claimed} {sample}", "{flag} {claimed} {sample}"),
        (PAIRS, "{claimed} {sample} {score} {decision}", "{claimed},{sample},{flag}"),
        (PAIRS, "{claimed} {sample} A {score}", "{claimed} {sample} a {kind}"),
        (PAIRS, "core core f {claimed} {sample} a {score}", "f {claimed} {sample} a {kind}"),
        (PAIRS, "{claimed}/1 {sample}/2 {score}", "{flag} {claimed}/1.wav {sample}/2.wav"),
        (PRESENTED, "eval/{sample}.flac {score}", "{real} {sample} - {system} {cm}"),
        (PAIRS, "x,y,score\n{claimed},{sample},{score}", "x,y,target\n{claimed},{sample},{flag}"),
        (PAIRS, "id,score\n{claimed}{sample},{score}", "id,genuine\n{claimed}{sample},{flag}"),
        (
            PAIRS,
            "modelid\tsegmentid\tside\tLLR\n{claimed}\t{sample}\ta\t{score}",
            "modelid\tsegmentid\tside\ttargettype\tgender\n{claimed}\t{sample}\ta\t{kind}\tmale",
        ),
        (ALL, "{claimed} {sample} {score}", "{claimed} {sample} {attack} {kind}"),
        (ALL, "{claimed} {sample} {score}", "{claimed} {sample} F {attack} {kind}"),
        (
            ALL,
            "spk\tfilename\tcm-score\tasv-score\tsasv-score\n{claimed}\t{sample}\t-\t-\t{score}",
            "spk\tfilename\tcm-label\tasv-label\n{claimed}\t{sample}\t{cm}\t{kind}",
        ),
        (PRESENTED, "{sample} {score}", "{real} {sample} - {system} {cm}"),
        (PRESENTED, "{sample} {system} {cm} {score}", "{real} {sample} - {system} {cm}"),
        (
            PRESENTED,
            "{sample} {score}",
            "{real} {sample} mp3 vcc {attack} {cm} notrim eval {tag} -",
        ),
        (PRESENTED, "filename\tcm-score\n{sample}\t{score}", "filename\tcm-label\n{sample}\t{cm}"),
    ],
)
def test_a_key_is_joined_by_ids_and_not_by_order(trials, scores, key):
    found = read_scores(written(trials[::-1], scores), key=written(trials, key, "key.txt"))
    assert_read(found, trials, trials is PRESENTED, "{attack}" in key or "{system}" in key)


KALDI = "{claimed} {sample} {score}", "{claimed} {sample} {kind}"


def keyed(scored, listed):
    return read_scores(written(scored, KALDI[0]), key=written(listed, KALDI[1], "key.txt"))


def test_a_trial_without_a_score_is_a_failure():
    found = keyed(PAIRS[1:-1], PAIRS)
    assert list(np.flatnonzero(np.isnan(found.comparisons.score))) == [0, 119]
    assert "counted as failures: 2; the first is 'p0 · u0', in line 1" in found.notes[-1]


@pytest.mark.parametrize("scored", [PAIRS, PAIRS + PAIRS[:1]])
def test_a_trial_that_is_listed_twice_counts_twice(scored):
    found = keyed(scored, PAIRS + PAIRS[:1])
    assert_read(found, PAIRS + PAIRS[:1])
    assert "count again: 1; the first is in line 121" in found.notes[-1]


@pytest.mark.parametrize(
    ("scored", "listed", "message"),
    [
        (PAIRS, PAIRS[:-2], "s.txt: line 119: .* is not in key.txt.* 2 of 120"),
        (PAIRS + PAIRS[:1], PAIRS, "s.txt: line 121: .* has more scores"),
        (PAIRS, [*PAIRS, PAIRS[0]._replace(kind="nontarget")], "key.txt: line 121: .* again"),
        (PAIRS, [*PAIRS[:-1], PAIRS[-1]._replace(kind="nontarg")], "key.txt: line 120: 'nontarg'"),
    ],
)
def test_a_key_that_does_not_fit_is_refused(scored, listed, message):
    with pytest.raises(BadInput, match=message):
        keyed(scored, listed)


def test_bare_scores_take_a_key_in_order_if_there_is_one_for_each_trial():
    key = written(PAIRS, KALDI[1], "key.txt")
    found = read_scores(written(PAIRS, "{score}"), key=key)
    assert_read(found, PAIRS)
    assert "taken in the order of key.txt" in found.notes[0]
    with pytest.raises(BadInput, match="119 scores for the 120 trials"):
        read_scores(written(PAIRS[1:], "{score}"), key=key)


def test_samples_that_only_their_folders_tell_apart_are_not_joined_without_them():
    key = written(PAIRS, "{flag} {claimed}/1.wav {sample}/2.wav", "key.txt")
    with pytest.raises(BadInput, match="listed again"):
        read_scores(written(PAIRS, "x/{claimed}/1 x/{sample}/2 {score}"), key=key)


def test_a_key_may_not_contradict_the_scores_own_labels():
    key = written(PAIRS, KALDI[1], "key.txt")
    wrong = [PAIRS[0]._replace(kind="nontarget"), *PAIRS[1:]]
    with pytest.raises(BadInput, match=r"line 1: 'nontarget' is not what key\.txt says"):
        read_scores(written(wrong, "{claimed} {sample} {score} {kind}"), key=key)


def test_samples_that_mated_rows_link_are_one_person():
    rows = keyed(PAIRS, PAIRS).comparisons
    assert [rows.probe.names[code] for code in rows.probe.codes] == [t.real for t in PAIRS]
    rows = keyed(PAIRS[1:], PAIRS[1:]).comparisons  # u0 has no mated row
    assert (rows.probe, len(rows.reference.names)) == (None, 6)


@pytest.mark.parametrize("header", ["enrollTempl verifTempl simScore returnCode\n", ""])
def test_a_return_code_marks_a_failure(header):
    Path("s.log").write_text(f"{header}a a -1 14\na b 0.25 0\nb a -1 3\n{header}b b 0.75 0\n")
    found = read_scores(Path("s.log"))
    np.testing.assert_equal(found.comparisons.score, [np.nan, 0.25, np.nan, 0.75])
    assert found.readings[0].passed_over == bool(header)


@pytest.mark.parametrize(
    ("form", "success", "failure", "default"),
    [
        ("{claimed} {real} CODE {score}", "0", "8", -1),
        ("{claimed} {real} {score} CODE", "0", "1", 0),
        ("{claimed} {real} {score} CODE {decision}", "0", "4", -999),
        ("{claimed} {real} {score} CODE", "Success", "MatchError", -1),
        ("{claimed} {sample} {score} CODE {kind}", "0", "2", -1),
        ("{claimed} {sample} CODE {score} {flag}", "0", "2", 0),
        ("reference,probe,score,status\n{claimed},{real},{score},CODE", "OK", "NoFace", 0),
        ("reference,probe,rc,score\n{claimed},{real},CODE,{score}", "0", "-3", -1),
        ("reference,probe,score,success\n{claimed},{real},{score},CODE", "True", "False", 0),
    ],
)
def test_a_return_code_in_any_column(form, success, failure, default):
    path = written(PAIRS[1:-1], form.replace("CODE", success))
    row = form.split("\n")[-1].replace("CODE", failure)
    with path.open("a") as file:
        print(*(t._replace(score=default).line(row) for t in PAIRS[::119]), sep="\n", file=file)
    rows = read_scores(path).comparisons
    np.testing.assert_equal(rows.score, [*(t.score for t in PAIRS[1:-1]), np.nan, np.nan])
    assert list(rows.mated) == [True] * 59 + [False] * 59 + [True, False]


def test_a_score_of_0_for_whatever_is_rejected_is_no_failure():
    Path("s.csv").write_text("reference,probe,score,status\na,a,50,Ok\na,b,0,MatchNotFound\n")
    assert list(read_scores(Path("s.csv")).comparisons.score) == [50, 0]


NUMBERED = [
    t._replace(
        claimed=int(t.claimed[1]) + 2, real=int(t.real[1]) + 2, score=int(t.score * 50) + 300
    )
    for t in PAIRS
]


@pytest.mark.parametrize("end", ["{flag}", "{kind}", "{decision}", "0"])
def test_whole_scores_after_numbered_ids(end):
    form = f"{{claimed}} {{real}} {{score}} {end}"
    assert_read(read_scores(written(NUMBERED, form)), NUMBERED)


@pytest.mark.parametrize("form", ["{claimed} {real} {score}", "{claimed} {real} {score} 0"])
def test_pyeers_whole_scores_after_numbered_ids(form):
    found = read_classes(written(NUMBERED[:60], form), written(NUMBERED[60:], form, "n.txt"))
    assert_read(found, NUMBERED)


@pytest.mark.parametrize(
    ("form", "cure"),
    [("{score} {claimed} {real} {kind}", "1"), ("p{claimed} p{real} {score} 4{real}", "3")],
)
def test_whole_numbers_that_tell_nothing_are_not_taken_for_the_score(form, cure):
    with pytest.raises(BadInput, match="could each be the score"):
        read_scores(path := written(NUMBERED, form))
    assert_read(read_scores(path, {"score": cure}), NUMBERED)


@pytest.mark.parametrize(
    "form", ["0 0 7 0\n{claimed} {real} 0 {score}", "0 0 0 7\n{claimed} {real} {score} 0"]
)
def test_neither_a_return_code_nor_an_id_of_0_is_taken_for_whole_scores(form):
    path = written(NUMBERED, form)
    np.testing.assert_equal(read_scores(path).comparisons.score[:2], [np.nan, NUMBERED[0].score])


@pytest.mark.parametrize("top", ["", ",0,1,2\n"])
def test_pandas_index_is_no_id(top):
    rows = (t.line(f"{n},{{claimed}},{{real}},{{score}}") for n, t in enumerate(NUMBERED))
    Path("s.csv").write_text(top + "\n".join(rows))
    assert_read(read_scores(Path("s.csv")), NUMBERED)


def test_rows_whose_first_id_does_not_come_again_are_no_matrix():
    Path("s.csv").write_text("a,b,0.1\nb,b,0.9\nc,b,0.2\n")
    rows = read_scores(Path("s.csv")).comparisons
    assert (list(rows.score), list(rows.mated)) == ([0.1, 0.9, 0.2], [False, True, False])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_without_a_mark(encoding):
    path = written(PAIRS, "{claimed} {real} {score}")
    path.write_bytes(path.read_text().encode(encoding))
    assert_read(read_scores(path), PAIRS)


@pytest.mark.parametrize("names", [("tar", "non"), ("pos", "neg"), ("pos_scores", "negatives")])
def test_arrays_named_as_classes(names):
    np.savez("s.npz", **dict(zip(names, map(scores_of, (MATED, NON_MATED)), strict=True)))
    assert_read(read_scores(Path("s.npz")), PAIRS)


def test_asvspoof_2017_names_the_speaker_after_the_label():
    trials = MATED + ATTACKS
    rows = read_scores(written(trials, "{sample}.wav {kind} {real} S01 {score}")).comparisons
    assert [rows.reference.names[code] for code in rows.reference.codes] == [t.real for t in trials]


def test_nists_pad_log():
    Path("s.log").write_text(
        "id isPAD score returnCode decisionProperties\n"
        '1 0 -0.9 0 "eyes|wide open";"mask|none"\n2 1 0.8 0 ""\n3 0 0 9\n4 0 -0.1 0 "a|b c"\n'
    )
    Path("key.txt").write_text("1 bonafide\n2 attack\n3 bonafide\n4 attack\n")
    rows = read_scores(Path("s.log"), key=Path("key.txt")).comparisons
    np.testing.assert_equal(rows.similarity(), [0.9, -0.8, np.nan, 0.1])
    assert (rows.pad, list(rows.mated)) == (True, [True, False, True, False])
    with pytest.raises(BadInput, match="nothing tells bona fide rows from attacks"):
        read_scores(Path("s.log"))
    Path("key.txt").write_text("1 0\n2 1\n3 0\n4 1\n")
    with pytest.raises(BadInput, match="could mean bona fide or attack"):
        read_scores(Path("s.log"), key=Path("key.txt"))
    rows = read_scores(Path("s.log"), {"attack": "key:2"}, key=Path("key.txt")).comparisons
    assert list(rows.mated) == [True, False, True, False]


@pytest.mark.parametrize(
    ("form", "message", "cure"),
    [
        ("{claimed} {sample} {score} {decision}", "may be a decision", None),
        ("{claimed} {real} {score} 0.5{flag}", "columns 3 and 4 could each", {"score": "3"}),
        ("{claimed} {real} {score} 1{flag}", "columns 3 and 4 could each", {"score": "3"}),
        ("{flag} {decision} {score}", "could each be the mated", {"mated": "1"}),
        ("{claimed} {sample} k{flag} {score}", "not a known layout", None),
    ],
)
def test_what_reads_in_two_ways_is_refused(form, message, cure):
    path = written(PAIRS, form)
    with pytest.raises(BadInput, match=message):
        read_scores(path)
    if cure:
        assert_read(read_scores(path, cure), PAIRS)


def test_a_decision_never_stands_in_for_a_missing_score():
    Path("m.txt").write_text("a 0.5 1\nb 1\nc 0.25 0\n")
    with pytest.raises(BadInput, match="line 2: a cell is missing"):
        read_classes(Path("m.txt"), Path("m.txt"))


@pytest.mark.parametrize(
    "form",
    [
        "{sample}.flac {score} {decision}",
        "{score},{decision}",
        "{claimed} {sample} {score} {verdict}",
        "{sample} {score} {kind}",
        "{score} {claimed} {sample}",
        "file,score,decision\n{sample},{score},{decision}",
    ],
)
def test_files_of_one_class(form):
    assert_read(read_classes(written(MATED, form), written(NON_MATED, form, "n.txt")), PAIRS)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("{sample} tensor({score}) {decision}", "line 1: .* is not a score"),
        ("{sample} s={score} {decision}", "column 3 has only 1 and 0"),
        ("Last run,,\n{sample},{score},{decision}", "line 1: a title, or a failure"),
        ("a,0.5,1\nthe end\n{sample},{score},{decision}", "line 2: a cell is missing"),
    ],
)
def test_nothing_else_is_taken_for_a_score_or_a_failure(form, message):
    with pytest.raises(BadInput, match=message):
        read_classes(written(MATED, form), written(NON_MATED, form, "n.txt"))


def test_a_row_in_the_wrong_file_is_refused():
    form = "label,score\n{kind},{score}"
    with pytest.raises(BadInput, match="line 62: 'nontarget' is the label of a row among mated"):
        read_classes(written(PAIRS, form), written(NON_MATED, form, "n.txt"))


def wrapped(trials, width, separator, name, scale=None):
    cells = [str(round(t.score * scale) if scale else t.score) for t in trials]
    lines = (separator.join(cells[at : at + width]) for at in range(0, len(cells), width))
    Path(name).write_text("\n".join(lines))
    return Path(name)


@pytest.mark.parametrize("separator", [",", ", ", " ", ";", "\t"])
@pytest.mark.parametrize("width", [4, 7, 10, 59, 60])
def test_many_scores_to_a_line(width, separator):
    files = wrapped(MATED, width, separator, "m"), wrapped(NON_MATED, width, separator, "n")
    assert_read(read_classes(*files), PAIRS)


@pytest.mark.parametrize("scale", [None, 100])
@pytest.mark.parametrize("width", range(2, 13))
def test_no_score_of_a_line_is_ever_lost(width, scale):
    files = wrapped(MATED, width, " ", "m", scale), wrapped(NON_MATED, width, " ", "n", scale)
    try:
        found = read_classes(*files)
    except BadInput:
        found = read_classes(*files, {"score": "all"})
    assert len(found.comparisons.score) == 120


@pytest.mark.parametrize(
    "text",
    [
        "Genuine scores\n0.5,0.25,1.5,0.125\n2.5\n",
        "[0.5, 0.25, 1.5,\n 0.125, 2.5]\n",
        "0,5 0,25 1,5 0,125 2,5\n",
        "0.5 0.25 1.5 0.125\n2.5\n",
    ],
)
def test_a_list_of_scores(text):
    Path("m").write_text(text)
    assert list(read_classes(Path("m"), Path("m")).comparisons.score[:6]) == [
        0.5,
        0.25,
        1.5,
        0.125,
        2.5,
        0.5,
    ]


@pytest.mark.parametrize("text", ["a 57 33 120\nb 40 7 12\n", "0.5,0.7\n0.4,\n0.3,0.9\n"])
def test_one_of_several_numbers_is_never_picked(text):
    Path("m").write_text(text)
    with pytest.raises(BadInput, match="score=NUMBER"):
        read_classes(Path("m"), Path("m"))


def test_numpys_arrays():
    mated, non_mated = (np.array([t.score for t in each]) for each in (MATED, NON_MATED))
    score, flag = np.append(mated, non_mated), np.repeat([1, 0], 60)
    np.save("m.npy", mated.astype(">f8")[:, None])
    np.savez("n.npz", non_mated.reshape(6, 10))
    assert_read(read_classes(Path("m.npy"), Path("n.npz")), PAIRS)
    np.save("a.npy", np.column_stack([flag, score]))
    np.save("b.npy", np.rec.fromarrays([flag > 0, score], names="mated,score"))
    np.savez("c.npz", scores=score, labels=flag, threshold=0.5)
    np.savez_compressed("d.npz", genuine_scores=mated, impostor_scores=non_mated)
    np.savez(
        "e.npz", score=score, reference=[t.claimed for t in PAIRS], probe=[t.real for t in PAIRS]
    )
    for name in ("a.npy", "b.npy", "c.npz", "d.npz", "e.npz"):
        assert_read(read_scores(Path(name)), PAIRS)


class Trap:
    def __reduce__(self):
        return Path("unpickled").touch, ()


def test_a_pickle_is_never_loaded():
    np.save("a.npy", np.array([Trap()]))
    np.savez("b.npz", score=np.array([Trap()]))
    np.save("c.npy", np.arange(100.0))
    Path("c.npy").write_bytes(Path("c.npy").read_bytes()[:-8])
    for name in ("a.npy", "b.npz", "c.npy"):
        with pytest.raises(BadInput, match="damaged, or holds Python objects"):
            read_scores(Path(name))
    assert not Path("unpickled").exists()


def test_groups_of_rows_and_of_people():
    Path("s.csv").write_text(
        "reference,probe,score,age,light,reference_sex,probe_sex,reference_file,probe_file\n"
        "a,a,9,old,dim,f,f,1,2\na,b,1,young,dim,f,m,1,3\nb,b,8,young,,m,m,4,3\nc,b,2,young,,,m,5,3\n"
    )
    found = read_scores(Path("s.csv"), {"group": ["age", "light", "sex"]})
    groups = found.comparisons.groups
    assert list(groups) == ["age", "light", "sex"]
    assert [groups["age"].of_rows.names[c] for c in groups["age"].of_rows.codes][:2] == [
        "old",
        "young",
    ]
    assert [groups["sex"].of_people.names[c] for c in groups["sex"].of_people.codes] == [
        "f",
        "m",
        "",
    ]
    assert [column.role for column in found.readings[0].columns][3:] == [
        *("group", "group", "reference_group", "probe_group", None, None)
    ]
    assert list(read_scores(Path("s.csv")).comparisons.groups) == ["sex"]
    assert not read_scores(Path("s.csv"), {"unused": "probe_sex"}).comparisons.groups


WORDS = ["a", "b", "0", "1", "-1", "7", "0.5", "-2.25", "0,5", "nan", "-", "#", "[", '"']
WORDS += ["target", "nontarget", "spoof", "bonafide", "A01", "yes", "score"]


def test_any_table_is_read_whole_or_refused():
    random = np.random.default_rng(0)

    def table(name):
        kinds = [random.choice(WORDS, random.integers(1, 4)) for _ in range(random.integers(1, 6))]
        separator, rows = random.choice([" ", ",", "\t"]), random.integers(1, 7)
        lines = [separator.join(map(random.choice, kinds)) for _ in range(rows)]
        Path(name).write_text("\n".join(lines))
        return Path(name)

    read = 0
    for _ in range(150):
        a, b = table("a"), table("b")
        for how in (
            partial(read_scores, a),
            partial(read_scores, a, key=b),
            partial(read_classes, a, a),
        ):
            with suppress(BadInput):
                found = how()
                rows, read = found.comparisons, read + 1
                assert len(rows.score) + rows.left_out >= found.readings[0].rows
    assert read > 20
