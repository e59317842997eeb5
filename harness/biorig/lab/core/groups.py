"""Takes the crew's groups from their details, where a criterion holds for each group."""

from collections import defaultdict
from collections.abc import Mapping

from biorig.method.events import Actor, Grouped, Reason
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.groups import crew_groups
from biorig.method.vocabulary import Cause, Consent
from biorig.runner.recorder import now
from biorig.store.vault import Particulars


def grouping(
    evaluation: EvaluationState, who: Mapping[str, Particulars], by: Actor
) -> list[Grouped]:
    """Returns the event, if one is due, that records the groups of those who have consented."""
    roster, profile = evaluation.roster, evaluation.profile
    details = {subject: who[subject].details for subject in roster.members if subject in who}
    due: dict[str, dict[str, str]] = defaultdict(dict)
    for column, people in crew_groups(profile, [*roster.members.values()], details).items():
        for person, group in people.items():
            if roster.consent[person] is Consent.GIVEN and roster.group_of(person, column) != group:
                due[column][person] = group
    return [Grouped(now(), by, Reason(Cause.TABLE), dict(due))] if due else []
