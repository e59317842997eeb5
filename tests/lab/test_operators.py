"""TOEs in which a person has the last word."""

import tomllib
from dataclasses import fields

import pytest

from biorig import ImportRulings, Review, Why
from biorig.errors import BadInput
from biorig.method.status import OperatorStatus
from tests.support.lab import ROOT, TESTER, attack, mated

OPERATOR = {"operator": True}


async def rule_on(lab, case, ruling, by="desk 1", role="operator"):
    return await lab.evaluation.submit(
        Review(case=case.ticket, ruling=ruling), Why(by=by, role=role)
    )


async def test_the_ruling_is_the_result_and_the_toes_answer_stays(lab):
    tests = mated(max_test_non_matches=1), attack(controls=1)
    lab.write(*tests, words="non_match match match match", profile=OPERATOR)
    status = await lab.run()
    assert (status.state, status.verdict) == ("finished", "INCONCLUSIVE")
    assert [test.pending for test in status.tests] == [1, 1]

    rejected, accepted = sorted(lab.evaluation.queue(), key=lambda case: case.toe_accepted)
    with pytest.raises(BadInput, match="only an OPERATOR"):
        await rule_on(lab, rejected, "accept", role="tester")
    await rule_on(lab, rejected, "accept")
    assert (await rule_on(lab, accepted, "Attack", by="desk 2")).waiting == 0
    with pytest.raises(BadInput, match="already ruled"):
        await rule_on(lab, accepted, "accept", by="desk 2")
    with pytest.raises(BadInput, match="already ruled"):
        await rule_on(lab, accepted, "attack")
    repeated = await rule_on(lab, accepted, "attack", by="desk 2")
    assert (repeated.ruled, repeated.known) == (0, 1)

    status = lab.status()
    assert status.verdict == "PASS"
    assert [a.outcome for a in lab.attempts("trial")] == ["NON_MATCH", "MATCH"]
    assert status.operators == [
        OperatorStatus("desk 1", mated=1, overruled=1),
        OperatorStatus("desk 2", attacks=1, overruled=1),
    ]
    assert lab.evaluation.verify().sound


async def test_a_tester_cannot_withdraw_what_an_operator_rejected(lab):
    await lab.write(mated(), words="match", profile=OPERATOR).run()
    with pytest.raises(BadInput, match="an OPERATOR may have ruled"):  # in the back office
        await lab.withdraw(TESTER)
    await rule_on(lab, lab.evaluation.queue()[0], "reject")
    await lab.withdraw()
    status = await lab.say("match").run()
    assert (status.tests[0].pending, status.operators) == (1, [])


async def test_the_queue_is_shuffled_and_blind(lab):
    tests = mated(min_trials=20), attack(min_trials=20, controls=0)
    await lab.write(*tests, words="match " * 20 + "non_match " * 20, profile=OPERATOR).run()
    queue = lab.evaluation.queue()
    assert 0 < sum(case.toe_accepted for case in queue[:20]) < 20
    shown = {field.name for field in fields(queue[0])}
    assert shown == {"ticket", "transaction", "toe_accepted", "attack_detected", "score"}


async def test_a_back_office_table_is_taken_whole_or_not_at_all(lab):
    example = tomllib.loads((ROOT / "examples/http/evaluation.toml").read_text())
    bench = example["bench"] | {"simulator": {"fta": 0, "fnmr": 0}}
    await lab.write(mated(min_trials=3), bench=bench, profile=OPERATOR).run()
    a, b, c = (attempt.transaction for attempt in lab.attempts("trial"))
    table = lab.folder / "rulings.csv"

    table.write_text(
        f"Export\nTransaction ID;Ruling;Operator\n{a};Approved;x\n{b};;\nother;reject;x"
    )
    told = lab.cli("review", "e", "--from", table).stdout
    assert told == "Recorded: 1. Known already: 0. Not in the queue: 1. Still waiting: 2.\n"

    table.write_text(f"transaction,ruling\n{b},accept\n{a},reject")
    with pytest.raises(BadInput, match=r"line 3: .* already has the ruling accept"):
        await lab.evaluation.submit(ImportRulings(file=table), Why(role="operator"))
    assert lab.status().tests[0].pending == 2

    table.write_text(f"transaction,ruling\n{a},accept\n{b},accept\n{c},declined")
    taken = await lab.evaluation.submit(ImportRulings(file=table), Why(role="operator"))
    assert (taken.ruled, taken.known, lab.status().tests[0].trials.non_match) == (2, 1, 1)


async def test_a_trial_that_is_made_again_is_ruled_on_again(lab):
    test = mated(max_attempts=2, retry_non_match=True)
    await lab.write(test, words="error non_match error", profile=OPERATOR).run()
    await rule_on(lab, lab.evaluation.queue()[0], "reject")
    await lab.withdraw(seq=lab.attempts("trial")[0].seq)
    await lab.run()
    assert (await rule_on(lab, lab.evaluation.queue()[0], "accept")).waiting == 0
