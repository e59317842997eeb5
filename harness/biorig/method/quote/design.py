"""What a quote is for: a profile, with as much of its crew and its bench as is known yet."""

from dataclasses import dataclass, field

from biorig.errors import BadInput
from biorig.method.events import Member, Traits
from biorig.method.profile.profile import Profile
from biorig.method.state.crew import eligible
from biorig.method.vocabulary import Consent, Level, Nesting

MAX_TESTS = 100
MAX_BLOCKS = 20_000
MAX_ATTEMPTS = 250_000  # of a TOE without errors


def flawless_attempts(profile: Profile) -> int:
    """Returns the ATTEMPTs of its TRIALs, with a TOE that makes no error."""
    return sum(t.required * (t.most_decisions if t.kind.wants_reject else 1) for t in profile.test)


@dataclass(frozen=True)
class Design:
    """All that the size of an evaluation depends on. Making one refuses what is too large."""

    profile: Profile
    level: Level
    crew: tuple[Member, ...] = ()
    traits: Traits = field(default_factory=Traits)
    nesting: Nesting = Nesting.STANDARD
    overlap_phases: bool = False
    level_guessed: bool = False
    bench_guessed: bool = False

    def __post_init__(self) -> None:
        tests = self.profile.test
        for size, most, what in (
            (len(tests) + len(self.profile.technology_test), MAX_TESTS, "TESTs"),
            (sum(t.required // t.min_trials for t in tests), MAX_BLOCKS, "blocks"),
            (flawless_attempts(self.profile), MAX_ATTEMPTS, "ATTEMPTs"),
        ):
            if size > most:
                raise BadInput(f"the profile has {size:,} {what}, and a plan takes up to {most:,}")

    @property
    def in_line(self) -> list[Member]:
        """The crew in the order in which it is called, once all who are staying have consented."""
        staying = (each for each in self.crew if each.consent is not Consent.WITHDRAWN)
        in_line = sorted(staying, key=lambda each: each.consent is Consent.MISSING)
        return [Member(each.subject, each.person, each.evaluator) for each in in_line]

    def full_crew(self) -> tuple[tuple[Member, ...], int]:
        """Returns the crew once all have consented and all seats are filled, and how many are new.

        Its members are numbered, so that no figure depends on a name.
        """
        in_line, person = self.in_line, dict[str, str]()
        crew = [
            Member(str(number), person.setdefault(each.person, str(number)), each.evaluator)
            for number, each in enumerate(in_line)
        ]
        for test in self.profile.test:
            members = eligible(test, crew)
            people = max(test.min_people, 2 if test.kind.claims_another else 1)
            lacking = test.min_subjects - len(members), people - len({m.person for m in members})
            crew += [Member(str(n), str(n)) for n in range(len(crew), len(crew) + max(lacking))]
        return tuple(crew), len(crew) - len(in_line)
