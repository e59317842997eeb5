"""What the words in a table's cells mean. Only those that can mean one thing are known."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from biorig.files.formats.numbers import Ambiguous
from biorig.method.profile.fields import suggestion
from biorig.method.vocabulary import Outcome, Role, Ruling

ATTACK_DETECTED = "attack_detected"  # an outcome: a NON_MATCH that was flagged as an attack
YES, NO = "yes", "no"


@lru_cache(4096)
def plain(word: str) -> str:
    """Returns a word without its case, spaces and joining marks. A number keeps its own."""
    word = unicodedata.normalize("NFKC", word).casefold().strip()
    return re.sub(r"[\s_.-]", "", word) if any(map(str.isalpha, word)) else word


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, all_ in words.items() for word in all_.split()}


OUTCOMES = (*Outcome, ATTACK_DETECTED)
DECISIONS = _meanings(
    MATCH="matched accept accepted granted unlocked recognised recognized",
    NON_MATCH="nomatch mismatch notmatched reject rejected denied notrecognised notrecognized",
    ERROR="fta failuretoacquire timeout timedout",
)
# Where the TOE should accept, a right decision and an accept are one thing.
VERDICTS = _meanings(
    MATCH="pass passed ok success successful enrolled",
    NON_MATCH="fail failed failure nok notok fte",
)
# Spreadsheets write truth values in their own language.
ANSWERS = _meanings(yes="y true 1 x ✓ ✔ wahr vrai", no="n false 0 falsch faux")
# Under a header such as "Accepted".
ANSWERED = {
    word: Outcome.MATCH if answer == YES else Outcome.NON_MATCH
    for word, answer in (ANSWERS | {YES: YES, NO: NO}).items()
    if word != "x"  # a cross says either
}
_OPPOSITES = (
    {Outcome.MATCH, Outcome.NON_MATCH},
    {Outcome.MATCH, ATTACK_DETECTED},
    {Ruling.ACCEPT, Ruling.REJECT},
    {YES, NO},
)
ROLES = (*Role,), _meanings(enrolment="enrollment enrol enroll", exploration="explore explored")
RULINGS = (*Ruling,), _meanings(accept="accepted approved", reject="rejected declined")


def decisions_under(header: str) -> dict[str, str]:
    """Returns the words for an outcome that can mean only one thing below that header."""
    asks = (DECISIONS | {"match": Outcome.MATCH}).get(plain(header).rstrip("?"))
    return DECISIONS | (ANSWERED if asks == Outcome.MATCH else {})


@dataclass(frozen=True)
class Word:
    """A word of the table, and what it was taken to mean."""

    column: str
    word: str
    meaning: str | None  # None where it must be mapped
    rows: int
    choices: tuple[str, ...]


class Vocabulary:
    """Reads one column's words, and remembers each. The lab's own meanings come first.

    None may be the opposite of a word's usual one.
    """

    def __init__(
        self,
        column: str,
        choices: Iterable[str],
        known: Mapping[str, str],
        given: Mapping[str, str],
        caution: str = "",
    ) -> None:
        self._column, self._caution = column, caution
        self._choices = tuple(map(str, choices))
        self._own = {plain(each): each for each in self._choices}
        self._known = {word: str(meaning) for word, meaning in known.items()} | self._own
        self._given = {plain(word): meaning for word, meaning in given.items()}
        self._met: Counter[str] = Counter()

    def read(self, word: str, rows: int = 1) -> str:
        """Returns one of the choices, or raises ValueError."""
        self._met[word] += rows
        if meaning := self._meaning(word):
            if {meaning, usual := self._usual(word)} in _OPPOSITES:
                cure = "correct the mapping, or the table"
                raise ValueError(f"{word!r} means {usual}, so it cannot be {meaning}; {cure}")
            return meaning
        if (given := self._given.get(plain(word))) is not None:
            cure = suggestion(given, self._choices)
            raise ValueError(f"{word!r} is mapped to {given!r}, which is no {self._column}; {cure}")
        choices = ", ".join(self._choices[:12]) + ", ..." * (len(self._choices) > 12)
        question = f"what is {word[:40]!r} as {self._column}?{self._caution}"
        raise Ambiguous(f"{question} Map it to one of: {choices}", "words")

    def _meaning(self, word: str) -> str | None:
        given = self._given.get(plain(word))
        if (name := word if given is None else given) in self._choices:
            return name
        return (self._known if given is None else self._own).get(plain(name))

    def _usual(self, word: str) -> str | None:
        return word if word in self._choices else self._known.get(plain(word))

    @property
    def reworded(self) -> set[str]:
        """The words that were read against their usual meaning, or a yes and a no as the same."""
        meanings = {word: self._meaning(word) for word in self._met}
        answers = {word: ANSWERED[plain(word)] for word in meanings if plain(word) in ANSWERED}
        told = {(meanings[word], answer) for word, answer in answers.items()}
        blurred = {m for m, _ in told if {(m, Outcome.MATCH), (m, Outcome.NON_MATCH)} <= told}
        return {
            word
            for word, meaning in meanings.items()
            if self._usual(word) not in (None, meaning) or (word in answers and meaning in blurred)
        }

    @property
    def met(self) -> list[Word]:
        """Each word that was read and is not just a choice's name."""
        words = (
            Word(self._column, word, self._meaning(word), rows, self._choices)
            for word, rows in self._met.items()
        )
        usual = {("true", YES), ("false", NO), *self._own.items()}
        return [each for each in words if (plain(each.word), each.meaning) not in usual]
