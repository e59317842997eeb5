"""Finds the role of each column of a score table, by the user's word and by its name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.formats.text import HEADER_WITHIN
from biorig.files.scores.cells import Label, is_score, label_of, names_a_class, normalised
from biorig.files.scores.exported import MARK, THINNED
from biorig.files.scores.table import Asked, Content, Table

Columns = Mapping[str, str | Sequence[str]]  # the user's: by role, a column's name or number

DISTANCES = (
    *("distance", "distances", "dissimilarity", "distance_score", "hamming_distance"),
    f"{THINNED}distance",
)
LABELS = ("mated", "bona_fide", "attack")
UNUSED = "unused"
STATUS = "status"  # a column that may hold return codes, which its cells must show

# Where a table has several names for one role, the first counts.
ROLES = {
    role: names.split()
    for role, names in {
        "score": "score scores similarity similarity_score match_score matching_score "
        f"comparison_score sim_score y_score {THINNED}score {' '.join(DISTANCES)}",
        "reference": "bio_ref_subject_id reference_subject_id reference_subject ref_subject_id "
        "ref_subject gallery_subject claimed_id claimed reference_id reference ref_id ref "
        "gallery_id gallery enrolled_id enrolled subject_a subject_1 id_a id_1 enroll_templ",
        "probe": "probe_subject_id probe_subject real_id real probe_id probe query_id query "
        "subject_b subject_2 id_b id_2 subject_id subject verif_templ",
        "mated": "mated is_mated genuine is_genuine same same_person is_same ground_truth label "
        "labels y_true asv_label sasv_label target_type",
        "reference_person": "reference_person",
        "probe_person": "probe_person",
        "search": "search search_id probe_template_id probe_key probe_sample",
        "side": "",
        "species": "probe_attack_type attack_type species attack_label attack_id",
        "bona_fide": "is_bonafide bona_fide is_bona_fide cm_label",
        "attack": "is_attack is_spoof",
        "return_code": "return_code ret_code error_code exit_code",
        "group": "group probe_group",
        "quality": "quality probe_quality",
        "export": MARK,
        UNUSED: "",
    }.items()
}
_REPEATABLE = ("group", UNUSED)

# Only where no column has one of the names above.
_OTHER_SCORES = (
    ["sasv_score"],
    ["cm_score", "asv_score", "pad_score", "liveness_score", "llr"],
    ["cosine", "cosine_similarity", "cosine_score", "cos_sim", "sim"],
)
_VAGUE_LABELS = ("class", "type", "comparison_type", "trial_type", "key")
_VAGUE_FLAGS = ("target", "targets", "is_target", "truth", "gt")
# The ids of samples, which cannot tell what is mated: they need a label or a key beside them.
_SAMPLES = {
    "reference": "model_id model enrol enroll enrol_id enroll_id enrolment enrollment spk speaker "
    "speaker_id file_1 image_1 img_1 path_1 utt_1 template_1 template_id_1",
    "probe": "segment_id segment test test_id file_2 image_2 img_2 path_2 utt_2 template_2 "
    "template_id_2 evaluation_file_id",
    "search": "filename file utt utt_id utterance trial trial_id sample sample_id image path id "
    "file_path image_path video video_path video_id",
}
_ID_NAMES = {
    normalised(name) for role, names in _SAMPLES.items() for name in ROLES[role] + names.split()
}
_KEYED = Content.UNLABELLED, Content.KEY
_SIDE = re.compile(r"(?i)(?:(reference|bio_ref|ref|gallery)|probe|query)[ _.-]+(\w.*)")
_NO_GROUP = re.compile(
    r"id|name|file(name)?|path|image|img|sample|template|subject|person|key|index|quality|score"
    r"|time|date|size"
)
_STATUS = re.compile(
    r".*(status|(ret|return|status|error)code)|rc|ret|returnvalue|error|failed|success"
)
_PAD_SCORES = {"cmscore", "padscore", "livenessscore"}


def chosen_of(columns: Columns | None) -> list[tuple[str, str]]:
    """Returns each role that the user gave with its column. Refuses what cannot hold."""
    chosen: list[tuple[str, str]] = []
    for role, given in (columns or {}).items():
        names = [given] if isinstance(given, str) else list(given)
        if role not in ROLES:
            raise BadInput(f"a column cannot be the {role!r}; the roles are {', '.join(ROLES)}")
        if len(names) > 1 and role not in _REPEATABLE:
            raise BadInput(f"the {role} is given as {' and as '.join(names)}; choose one")
        chosen += [(role, name) for name in dict.fromkeys(names)]
    names = [normalised(name) for _, name in chosen]
    if twice := [name for _, name in chosen if names.count(normalised(name)) > 1]:
        raise BadInput(f"the column {twice[0]!r} is given two roles; choose one")
    return chosen


def chosen_places(names: Sequence[str], chosen: Iterable[tuple[str, str]]) -> dict[str, list[int]]:
    """Returns the places of those of the user's columns that a table has."""
    found = {}
    for role, name in chosen:
        places = [p for p, each in enumerate(names) if normalised(each) == normalised(name)]
        if not places and name.isdecimal() and len(name) < 6 and 0 < int(name) <= len(names):
            places = [int(name) - 1]
        if places:
            found[f"{role}:{names[places[0]]}" if role in _REPEATABLE else role] = places
    return found


def roles_in(
    header: Sequence[str], asked: Asked, rows: Sequence[Sequence[str]] = ()
) -> dict[str, list[int]]:
    """Returns the places of the columns that could fill each role. `rows` are the first few."""
    offers = _Offers(header, asked, rows)
    if MARK in header:  # an export's groups can have any name
        offers.offer_groups()
    for role, names in ROLES.items():
        if role != "group":
            offers.offer(role, names)
    for names in _OTHER_SCORES:
        offers.offer("score", [name for name in names if {*offers.cells(name)} != {"-"}])
    offers.offer_vague_labels()
    if asked.content in _KEYED or offers.found.keys() & LABELS:
        offers.offer_samples()
    elif "species" in offers.found and "reference" not in offers.found:  # which labels PAD scores
        offers.offer("search", _SAMPLES["search"].split())
    offers.offer_groups()
    offers.offer_vague_others()
    return offers.found


def ids_of(count: int) -> Sequence[str]:
    """Returns the roles of a trial's ids, where only their number is known."""
    return ((), ("search",), ("reference", "probe"))[count]


class _Offers:
    """Hands out a header's columns. Each role and each column goes to the first offer."""

    def __init__(self, header: Sequence[str], asked: Asked, rows: Sequence[Sequence[str]]) -> None:
        self._header, self._asked, self._rows = header, asked, rows
        self.found = chosen_places(header, asked.chosen)
        taken = {place for places in self.found.values() for place in places}
        self._free: dict[str, list[int]] = {}
        for place, name in enumerate(header):
            if place not in taken:
                self._free.setdefault(normalised(name), []).append(place)

    @property
    def _has_pair(self) -> bool:
        return {"reference", "probe"} <= self.found.keys()

    def cells(self, name: str) -> list[str]:
        places = self._free.get(normalised(name), ())
        return [row[place] for place in places for row in self._rows if place < len(row)]

    def offer(self, role: str, names: Iterable[str]) -> None:
        if role in self.found or (role == "score" and self._asked.content is Content.KEY):
            return
        if offered := [
            name for name in dict.fromkeys(map(normalised, names)) if name in self._free
        ]:
            kept = offered if role == "score" else offered[:1]  # scores are never chosen between
            self.found[role] = [place for name in kept for place in self._free.pop(name)]

    def offer_vague_labels(self) -> None:
        """Takes a column such as type if its cells are labels, or if nothing else can be."""
        for name in (*_VAGUE_LABELS, *_VAGUE_FLAGS):
            labels = [label_of(cell) for cell in self.cells(name)]
            fits = [each is not None and (each.is_class or name in _VAGUE_FLAGS) for each in labels]
            if fits and all(fits):
                self.offer("mated", [name])
        content = self._asked.content
        is_needed = content is Content.KEY or (content is Content.LABELLED and not self._has_pair)
        if is_needed and not self.found.keys() & LABELS:
            self.offer("mated", (*_VAGUE_LABELS, *_VAGUE_FLAGS))

    def offer_vague_others(self) -> None:
        """Takes a column named attack that names them, and one that may hold return codes."""
        is_flag = any(label_of(cell) in (Label.NO, Label.YES) for cell in self.cells("attack"))
        if self.found.keys() & LABELS and not is_flag:
            self.offer("species", ["attack"])
        if "score" in self.found and "return_code" not in self.found:
            self.offer(STATUS, filter(_STATUS.fullmatch, list(self._free)))

    def offer_samples(self) -> None:
        for role, names in _SAMPLES.items():
            if not self._has_pair:
                self.offer(role, names.split())
        if self._asked.content in _KEYED:
            self.offer("side", ["side", "channel"])
            if not self.found.keys() & _SAMPLES and len(self._free) <= 2:
                for role, name in zip(ids_of(len(self._free)), list(self._free), strict=True):
                    self.offer(role, [name])

    def offer_groups(self) -> None:
        """Takes pairs such as reference_sex and probe_sex, and a column named group."""
        wanted = {normalised(name) for role, name in self._asked.chosen if role == "group"}
        pairs: dict[str, dict[str, str]] = {}
        for key, (place, *_) in self._free.items():
            if parts := _SIDE.fullmatch(self._header[place]):
                pairs.setdefault(parts[2], {})["reference" if parts[1] else "probe"] = key
        for name, pair in pairs.items():
            is_id = any(map(_NO_GROUP.fullmatch, re.split(r"[\W_]", name.casefold())))
            if len(pair) == 2 and (normalised(name) in wanted or not is_id or MARK in self._header):
                for side, key in pair.items():
                    self.offer(f"{side}_group:{name}", [key])
        if not wanted:
            self.offer("group:group", ROLES["group"])


def is_header(cells: Sequence[str], asked: Asked, below: Sequence[str] = ()) -> bool:
    """Tells whether a row names what its file must have: a score, or in a key a label."""
    named = [(role, name) for role, name in asked.chosen if not name.isdecimal()]
    found = roles_in(cells, asked._replace(chosen=named))
    if asked.content is not Content.KEY:
        is_numbered = dict(asked.chosen).get("score", "").isdecimal()
        has_other = bool(found.keys() & {"reference", "probe", *LABELS})
        return "score" in found or (is_numbered and has_other and not any(map(is_score, cells)))
    # A row of a key may hold genuine or target, which are also names of that column.
    place = next((found[role][0] for role in LABELS if role in found), None)
    if place is None or not names_a_class(cells[place]):
        return place is not None
    others = [normalised(cell) for cell in cells if not names_a_class(cell)]
    heads_flags = place < len(below) and label_of(below[place]) in (Label.NO, Label.YES)
    return heads_flags or (bool(others) and all(name in _ID_NAMES for name in others[:2]))


def columns_of(
    path: Path, header: Sequence[str], asked: Asked, rows: Sequence[Sequence[str]]
) -> dict[str, int]:
    """Returns the place of each role's column. Raises BadInput if one is missing or in doubt."""
    found = roles_in(header, asked, rows)
    role, needed = ("mated", LABELS) if asked.content is Content.KEY else ("score", ["score"])
    if not found.keys() & needed:
        raise no_column(path, role, dict(asked.chosen).get(role, role), header)
    for role, places in found.items():
        if len(places) > 1:
            raise BadInput(
                f"{path}: the columns {' and '.join(header[place] for place in places)} could "
                f"each be the {role.partition(':')[0]}; keep one, or give ",
                Argument("columns"),
                f" {role.partition(':')[0]}=NAME",
            )
    return {role: place for role, (place,) in found.items() if not role.startswith(UNUSED)}


def first_rows(frame: pl.DataFrame) -> list[list[str]]:
    """Returns the rows of a frame that `columns_of` looks at."""
    return [[str(cell) for cell in row] for row in frame.head(HEADER_WITHIN).rows()]


def no_column(path: Path, role: str, name: str, names: Sequence[str]) -> BadInput:
    return BadInput(
        f"{path}: no column is named {name!r}; give ",
        Argument("columns"),
        f" {role}=NAME with one of: {', '.join(names[:30])}",
    )


def with_direction(table: Table) -> Table:
    """Adds what a header says of the scores: their direction, and whether they are PAD's."""
    if "score" not in table.places:
        return table
    score = normalised(table.names[table.places["score"]])
    if {"ispad", "returncode"} <= set(map(normalised, table.names)):
        layout = "NIST's PAD log, in which a higher score means an attack"
        return replace(table, layout=layout, distance=True, pad=True)
    return replace(table, distance=score in map(normalised, DISTANCES), pad=score in _PAD_SCORES)
