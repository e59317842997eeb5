"""What an evaluator must confirm of the work that a report leaves out, so that it hides no FAIL."""

from collections.abc import Sequence

from msgspec import json

from biorig.errors import Argument, BadInput, CommandHint, NotAllowed
from biorig.lab.read.others import Other
from biorig.lab.reports.basis import Sources
from biorig.method.vocabulary import Verdict
from biorig.runner.arguments import require_type


def to_confirm(sources: Sources, verdict: Verdict) -> list[Other]:
    """Returns the evaluations that did not pass, and that a report of a PASS would leave out."""
    unlisted = (each for each in sources.every_other if not each.is_listed)
    return [each for each in unlisted if verdict is Verdict.PASS and not each.has_passed]


def confirmed(sources: Sources, verdict: Verdict, ids: Sequence[str]) -> str:
    """Returns the text of an issue's annex. Raises BadInput unless `ids` has all `to_confirm`."""
    require_type("confirm", ids, Sequence[str])
    unlisted = {each.id: each for each in sources.every_other if not each.is_listed}
    for id_ in ids:
        if id_ not in unlisted:
            words = f"{id_!r} is no evaluation of this TOE that the report leaves out"
            raise BadInput(words, field="confirm")
    if lacking := [each for each in to_confirm(sources, verdict) if each.id not in ids]:
        named = "; ".join(map(str, lacking))
        raise NotAllowed(
            f"this PASS would leave out evaluations of the TOE that did not pass: {named}. "
            "If one is this customer's, give both the same customer",
            CommandHint(" with `biorig job`"),
            ". If it is another customer's, name it in ",
            Argument("confirm"),
        )
    return json.encode([unlisted[id_] for id_ in dict.fromkeys(ids)]).decode()


def refuse_foreign_baseline(sources: Sources) -> None:
    """Raises NotAllowed if the journal, which the customer gets, names another customer's work."""
    NotAllowed.unless(
        not sources.has_foreign_baseline,
        f"the baseline {sources.baseline!r} does not have this evaluation's customer, and the "
        "evidence would name it; correct the customer of either",
    )
