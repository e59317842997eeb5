"""Importing a table: reading it, making the evaluation in memory, and storing it in one commit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from msgspec import structs

from biorig.errors import BadInput, NotAllowed
from biorig.files.attempts.layout import Column, Layout
from biorig.files.attempts.liveness import Liveness
from biorig.files.attempts.mapped import changed_by_mapping
from biorig.files.attempts.rows import AttemptRow, RowReader
from biorig.files.attempts.sheet import Sheet
from biorig.files.attempts.words import Word
from biorig.files.evaluation import NO_BENCH
from biorig.lab.importing import order, scale
from biorig.lab.importing.among import mark_among
from biorig.lab.importing.people import artefacts_of, crew_of
from biorig.lab.importing.placing import Placer, mark_failures_to_enrol
from biorig.lab.setup.bench import wire
from biorig.lab.setup.create import NewEvaluation, refuse_unless_new
from biorig.lab.setup.load import Setup
from biorig.method import events, readiness
from biorig.method.events import Actor
from biorig.method.profile.profile import Profile
from biorig.method.status import Missing, Source
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Staff
from biorig.store.store import Store

EXAMPLES = 3  # cells of each column

# A constant for any other column could be a crew id, or free text.
_IMPERSONAL = (Column.TEST, Column.SETTING, Column.ROLE, Column.STARTED_AT)


@dataclass(frozen=True)
class Header:
    name: str
    column: Column | None  # what it gives; None where it is ignored
    examples: list[str]


@dataclass(frozen=True)
class Reading:
    """How a table is read, and why it would be refused. It tells no verdict."""

    source: Source
    headers: list[Header]
    words: list[Word]
    tests: list[str]  # of the profile, and their SETTINGs, for constants
    settings: list[str]
    missing: dict[Missing, int]  # known once no row is refused
    refusals: list[str]
    has_pad_scores: bool  # so that `higher` and `threshold` apply


class TableImport:
    """A table that has been read and placed, and is not stored yet. Making one writes nothing."""

    def __init__(self, store: Store, setup: Setup, table: Path, layout: Layout, by: Actor) -> None:
        if by.role is Staff.OPERATOR:
            raise NotAllowed("an OPERATOR only rules on transactions")
        if not setup.profile.test:
            raise setup.refusal("profile", "it has only technology TESTs, which take no ATTEMPTs")
        refuse_unless_new(store, setup)
        self.setup, self._table, self._layout = setup, table, setup.file.table.overridden_by(layout)
        self._sheet = sheet = Sheet(table, self._layout, Liveness(setup.profile).headers)
        self._reader = reader = RowReader(sheet, self._layout, setup.profile)
        self._new: NewEvaluation | None = None
        self._assumptions = reader.assumptions
        if sheet.refusals:
            return
        counting = order.counting_on(reader.rows, setup.profile)
        rows = order.in_order(reader.rows, counting)
        if not sheet.has(Column.AMONG):
            mark_among(rows, setup.profile)
        crew = crew_of(setup, reader.rows, sheet.refusals)
        if sheet.refusals:
            return
        self._assumptions += self._assumed(rows, counting)
        if pad_scale := scale.scale_of(rows, setup.profile, self._layout, setup.wiring.frozen):
            self._assumptions.append(scale.in_words(pad_scale))
        self.setup = self._with_bench(replace(setup, crew=crew), rows)
        self.setup = replace(self.setup, artefacts=artefacts_of(self.setup, rows))
        self._new = new = NewEvaluation(store, self.setup, by, self._source())
        if not any(row.fte_of for row in rows):
            mark_failures_to_enrol(new, rows)
        questioned = chain(
            changed_by_mapping(sheet, reader, self._layout, setup.profile),
            scale.belied(rows, setup.profile, pad_scale),
        )
        facts = pad_scale.facts() if pad_scale else {}
        placer = Placer(new, counting, sheet.refusals)
        placer.add(rows, questioned, sheet.headers.are_an_exports, facts)

    @property
    def reading(self) -> Reading:
        sheet = self._sheet
        columns = {at: each for each, places in sheet.headers.places.items() for at in places}
        headers = [
            Header(name, columns.get(at), [*islice(dict.fromkeys(filter(None, cells)), EXAMPLES)])
            for at, (name, cells) in enumerate(zip(sheet.headers.names, sheet.cells, strict=True))
            if name
        ]
        table = self._new.evaluation.table if self._new and not sheet.refusals else None
        refusals = [line[0] for line in sheet.refusals.in_words()]
        missing = dict(+table.missing) if table else {}
        tests = self.setup.profile.run_order
        settings = dict.fromkeys(each.id for test in tests for each in test.planned_settings)
        planned = [test.id for test in tests], list(settings)
        scored = sheet.has(Column.SCORE) and not all(test.kind.needs_reference for test in tests)
        words = self._reader.words
        return Reading(self._source(), headers, words, *planned, missing, refusals, scored)

    def checked(self) -> NewEvaluation:
        """Returns the evaluation, ready to write. Raises BadInput that lists the refused rows."""
        if not self._new or self._sheet.refusals:
            lines = (("\n  ", *line) for line in self._sheet.refusals.in_words())
            raise BadInput(f"{self._table}: nothing was imported, because of:", *chain(*lines))
        if (evaluation := self._new.evaluation).is_complete and not evaluation.has_ended:
            status = judge(evaluation)
            verdicts = {test.id: test.verdict for test in status.tests}
            self._new.note(events.Finished(evaluation.updated_at, status.verdict, verdicts, RULES))
        return self._new

    def _source(self) -> Source:
        sheet, words = self._sheet, dict[str, dict[str, str]]()
        for each in self._reader.words:
            if each.meaning:
                words.setdefault(each.column, {})[each.word] = each.meaning
        names = {name.casefold() for each in self.setup.crew for name in (each.id, each.person)}
        unnamed = partial(_unless_named, names)
        return Source(
            digest=sheet.digest,
            rows=len(sheet.numbers),
            header=sheet.header,
            passed_over=tuple(sheet.passed_over),
            columns={
                str(each): sheet.headers.of(each) for each in Column if sheet.headers.of(each)
            },
            constants={
                str(column): value if column in _IMPERSONAL else "as the laboratory stated"
                for column, value in self._layout.constants.items()
            },
            words={str(column): meanings for column, meanings in words.items()},
            assumptions=tuple(self._assumptions),
            ignored=tuple(map(unnamed, sheet.headers.ignored)),
            sheet=sheet.title and unnamed(sheet.title),
            other_sheets=tuple(map(unnamed, sheet.other_sheets)),
        )

    def _assumed(self, rows: list[AttemptRow], counting: list[str]) -> Iterator[str]:
        if self._sheet.headers.are_an_exports:
            yield "It is the export of an evaluation, by its headers."
        if not (self.setup.crew or self._sheet.has(Column.PERSON)):
            yield "Each SUBJECT is a different person, who consented and is no evaluator."
        if self.setup.wiring.traits.simulated and not self._reader.simulated:
            yield "The results are simulated, since the evaluation's bench is."
        if counting:
            yield f"ATTEMPT numbers run on from TRIAL to TRIAL in {', '.join(counting)}."
        if any(not row.trial and (not row.attempt or row.spot.test in counting) for row in rows):
            yield "Rows make TRIALs in their order, each until it has its result."

    def _with_bench(self, setup: Setup, rows: list[AttemptRow]) -> Setup:
        """Returns the setup with no device. Of a bench, only what it says of the TOE is kept."""
        profile, declared = setup.profile, setup.wiring
        has_bench = declared.frozen["adapter"] != NO_BENCH["adapter"]
        has_flags = any(row.result.attack_detected for row in rows) or (
            any(self._sheet.texts(Column.ATTACK_DETECTED))
            and (profile.judges_pad or declared.traits.flags_attacks)
        )
        if test := None if has_flags else _needing_flags(profile):
            raise BadInput(
                f"{self._table}: TEST {test} has a criterion on attack detection, and no column "
                "says which ATTEMPTs the TOE flagged; map one to attack_detected"
            )
        compares = any(test.kind.needs_reference for test in profile.test)
        traits = structs.replace(
            declared.traits,
            simulated=self._reader.simulated or declared.traits.simulated,
            flags_attacks=has_flags,
            enrols=compares or (has_bench and declared.traits.enrols),
            detects_attacks=declared.traits.detects_attacks
            or not all(test.kind.needs_reference for test in profile.test),
        )
        for refusal in readiness.profile_refusals(profile, setup.file.level):
            raise setup.refusal("profile", refusal)
        for refusal in readiness.refusals(profile, setup.file.level, traits) if has_bench else ():
            raise setup.refusal("bench", refusal)
        none = wire(NO_BENCH, setup.path)
        frozen = none.frozen | {k: v for k, v in declared.frozen.items() if k == "fusion"}
        return replace(setup, wiring=replace(none, traits=traits, frozen=frozen))


def _unless_named(names: set[str], title: str) -> str:
    """Returns a title that the journal may keep. A lab may have a sheet for each person."""
    words = re.findall(r"\w{3,}", title.casefold())
    return title if names.isdisjoint([title.casefold(), *words]) else "(named after a SUBJECT)"


def _needing_flags(profile: Profile) -> str | None:
    """Returns a TEST with a criterion that cannot be measured without PAD results."""
    for test in profile.test:
        if not all(test.kind.measures(each.metric, flags_attacks=False) for each in test.criteria):
            return test.id
    return None
