"""Which groups a crew's details put its people in, where a criterion holds for each group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from biorig.method.events import Member
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import by_person
from biorig.method.state.crew import eligible

Details = Mapping[str, Mapping[str, str]]  # by SUBJECT
CrewGroups = Mapping[str, Mapping[str, str]]  # the name of each one's group, by column and person


def crew_groups(profile: Profile, crew: Sequence[Member], details: Details) -> CrewGroups:
    """Returns the groups of those who may serve in a TEST that judges them."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for test in profile.test:
        for quota in profile.judged_quotas(test):
            rows = [(m.person, details.get(m.subject, {})) for m in eligible(test, crew)]
            people = dict.fromkeys(person for person, _ in rows)
            found[quota.column] |= zip(people, map(quota.group_of, by_person(rows)), strict=True)
    return dict(found)
