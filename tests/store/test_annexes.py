"""Annexes, on both databases."""

from biorig import SetJob
from tests.support.lab import EVALUATOR, mated, open_lab


async def test_each_evaluation_has_its_last_job_and_the_earlier_ones(lab):
    for id_, customer in (("first", "Zeta"), ("e", "Acme")):
        await lab.write(mated(), words="match", id=id_, job={"customer": customer}).run()
    for customer in ("Beta", "Acme Ltd"):  # their seqs have two digits, and the first has one
        await open_lab(lab.store)["first"].submit(SetJob({"customer": customer}), EVALUATOR)
    (other,) = lab.evaluation.others()
    assert (other.customer, other.earlier_customers) == ("Acme Ltd", ["Zeta", "Beta"])
    assert other.is_listed
    assert open_lab(lab.store)["first"].status().seq > 10
    assert open_lab(lab.store)["first"].verify().sound
