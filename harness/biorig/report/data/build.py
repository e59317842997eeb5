"""Builds the model of a report from a journal's history, and compares it with its baseline."""

import operator
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from biorig.files.lab_file import LabFile
from biorig.method.job import Job
from biorig.method.profile.quota import make_up
from biorig.method.profile.revision import differences
from biorig.method.state.counts import Tally
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import TestProgress
from biorig.method.status import Act, Rate, Status, Trials
from biorig.method.verdict.artefacts import artefact_uses
from biorig.method.verdict.product import judge
from biorig.method.verdict.stints import stints
from biorig.method.vocabulary import Consent, Outcome
from biorig.report.data import model
from biorig.report.data.demographics import Demographics
from biorig.report.data.history import History
from biorig.report.data.illustrations import Illustrations
from biorig.report.data.mobile_items import mobile_of
from biorig.report.data.model import Baseline, RateChange
from biorig.report.data.rate_summary import measure
from biorig.report.data.scheme import scheme_of
from biorig.stats.intervals import propagated
from biorig.store.journal.summaries import Overview
from biorig.version import __version__


@dataclass(frozen=True)
class ReportContext:
    """What belongs to this one report, and not to the evaluation."""

    at: datetime
    lab: LabFile | None
    authorisation: model.Authorisation | None = None
    authoriser: Act | None = None
    pictures: list[model.Picture] = field(default_factory=list)
    notes: dict[int, str] = field(default_factory=dict)  # to be printed, by their event's seq
    illustrations: Illustrations = field(default_factory=Illustrations)


@dataclass
class Related:
    """What else the store holds: the job, and the TOE's evaluations for its customer."""

    job: Job
    others: list[Overview] = field(default_factory=list)
    unreadable: int = 0
    baseline: model.Baseline | None = None
    mobile: dict[str, str] = field(default_factory=dict)  # the lab's `[mobile]` table
    earlier_issues: list[model.EarlierIssue] = field(default_factory=list)


def gather(
    history: History, status: Status, crew: Demographics, context: ReportContext, related: Related
) -> model.Report:
    evaluation, created = history.evaluation, history.evaluation.created
    issue = len(history.issues) + 1 if context.authorisation else "draft"
    last, days = history.last_result, created.repeat_after_days
    measurements = list(_measurements(history))
    return model.Report(
        format=model.FORMAT,
        # With the hash it is unique even beside another store's, or a restored one's.
        id=f"{status.id}/{issue}-{history.head.hash.hex()[:6]}",
        made_at=context.at,
        version=__version__,
        authorisation=context.authorisation,
        earlier_issues=related.earlier_issues,
        lab=context.lab.model_dump(mode="json") if context.lab else None,
        job=related.job,
        late_details=history.late_details,
        status=status,
        rates=measure(history, status, crew),
        head=history.head.hash.hex(),
        toe=created.toe,
        identity=evaluation.identity or {},
        bench=created.bench,
        traits=created.traits,
        simulated_bench=evaluation.has_simulated_bench,
        simulated_corpora=evaluation.simulated_corpora,
        profile=evaluation.profile.frozen(),
        scheme=scheme_of(evaluation.profile),
        nesting=evaluation.nesting,
        first_result=history.first_result,
        last_result=last,
        table_testers=sorted(history.table_testers),
        run_with=sorted(history.versions),
        attackers=sorted(history.attackers),
        crew=_crew(evaluation, crew),
        grids={id_: list(_grid(progress)) for id_, progress in evaluation.tests.items()},
        controls=list(_controls(history)),
        artefacts=artefact_uses(evaluation),
        exploration=stints(evaluation),
        measurements=measurements,
        mobile=mobile_of(history, related.mobile, measurements),
        errors=[model.Cause(*key, count, []) for key, count in (+history.errors).most_common()],
        voids=[model.Cause(*key, len(seqs), seqs) for key, seqs in history.voids.items()],
        withdrawn_against_toe=history.withdrawn_against_toe,
        log=[entry for entry in history.log if entry.kind != "measured"],
        others=related.others,
        unreadable=related.unreadable,
        baseline=related.baseline,
        next_due=(last + timedelta(days)).date() if last and days else None,
        pictures=context.pictures,
        illustrations=context.illustrations,
        notes=sorted(context.notes),
        reasons_in_chain=history.reasons_in_chain,
    )


def _crew(evaluation: EvaluationState, crew: Demographics) -> model.Crew:
    roster, begun = evaluation.roster, evaluation.roster.begun
    evaluators = {member.person for member in roster.members.values() if member.evaluator}
    unenrolled = (p for p in evaluation.tests.values() if not p.test.kind.needs_reference)
    presented = {subject for progress in unenrolled for subject in progress.served}
    return model.Crew(
        people=len(begun),
        subjects=len(evaluation.enrolments.last.keys() | presented),
        listed=len(roster.rank),
        evaluators=len(evaluators & begun),
        withdrew=sum(roster.consent[person] is Consent.WITHDRAWN for person in begun),
        erased=len(roster.erased & begun),
        make_up=list(make_up(crew.quotas, list(crew.details.values()))),
    )


def _grid(progress: TestProgress) -> Iterator[model.BlockResult]:
    for name, setting in progress.settings.items():
        # By pseudonym, since the crew's order would tell who is who.
        for subject, block in sorted(setting.blocks.items()):
            flags = {
                "at its limit": subject in setting.subjects_at_limit,
                "TEST_ERROR": subject in setting.test_errors,
                "control failed": block.failed_control,
                "skipped": block.skipped,
            }
            if (raised := [flag for flag, is_so in flags.items() if is_so]) or block.trials:
                tally = Tally.of(progress.rules, Counter(block.trials))
                trials = Trials(tally.match, tally.non_match, tally.error)
                yield model.BlockResult(name, subject, trials, tally.adverse, raised)


def _controls(history: History) -> Iterator[model.Controls]:
    for test in history.evaluation.profile.attacks:
        for setting in test.planned_settings:
            made = history.controls[test.id, setting.id]
            among = len(+history.interleaved[test.id, setting.id])
            yield model.Controls(test.id, setting.id, made.total(), made[Outcome.MATCH], among)


def _measurements(history: History) -> Iterator[model.Measurement]:
    for (test, setting), readings in history.measured.items():
        for condition in history.evaluation.tests[test].settings[setting].setting.conditions:
            values = [each[condition.name] for each in readings if condition.name in each]
            allowed = sorted({value for value in values if condition.allows(value)})
            found = ", ".join(map(str, allowed))
            if condition.is_number and allowed:
                ends = dict.fromkeys(f"{end:g}" for end in (allowed[0], allowed[-1]))
                found = f"{' to '.join(ends)} {condition.unit or ''}".strip()
            refused = sum(not condition.allows(value) for value in values)
            yield model.Measurement(
                test, setting, condition.name, condition.allowed, len(values), found, refused
            )


def against_baseline(history: History, status: Status, earlier: History) -> Baseline:
    before = judge(earlier.evaluation, intervals=True)
    was = _measured(before)
    changes = [
        _change(key[0], was[key], rate) for key, rate in _measured(status).items() if key in was
    ]
    cautions = list(_cautions(earlier.evaluation, history.evaluation))
    fusions = (each.fusion.each if each.fusion else [] for each in (earlier, history))
    if len({frozenset(fusion.digest for fusion in own) for own in fusions}) > 1:
        cautions.insert(0, "the repeatability digests differ, so these are not repeats (F.2)")
    if not all(test.finished for test in before.tests):
        cautions.append("the baseline is not finished")
    return Baseline(before.id, earlier.head.hash.hex(), earlier.last_result, changes, cautions)


def _measured(status: Status) -> dict[tuple[str, str], Rate]:
    return {(t.id, r.name): r for t in status.tests for r in t.rates if r.interval}


def _change(test: str, before: Rate, now: Rate) -> RateChange:
    """Returns the difference with Newcombe's interval, which takes the rates as independent."""
    assert before.value is not None
    assert now.value is not None
    assert before.interval
    assert now.interval
    ends = propagated(operator.sub, (now.value, before.value), (now.interval, before.interval))
    return RateChange(test, before, now, now.value - before.value, (*ends,))


def _cautions(earlier: EvaluationState, evaluation: EvaluationState) -> Iterator[str]:
    if earlier.simulated != evaluation.simulated:
        yield f"only {'the baseline' if earlier.simulated else 'this evaluation'} is simulated"
    was, now = (
        {
            "TOE": each.created.toe,
            "identity": each.identity or {},
            "bench": each.created.bench,
            "profile": each.profile.frozen(),
        }
        for each in (earlier, evaluation)
    )
    yield from differences(was, now)
