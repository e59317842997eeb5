"""Random weeks in a lab: visits, amendments and kills, in any order."""

import asyncio
import tempfile
from collections import defaultdict
from contextlib import suppress
from random import Random

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from biorig import Review, Why
from biorig.errors import BadInput
from biorig.method.state.reviews import ticket
from biorig.method.verdict.product import judge
from biorig.store.journal.journal import Journal
from tests.method.test_properties import WORDS, a_test
from tests.support.lab import EVALUATOR, TESTER, LabFolder, attack

PEOPLE = ["S1", "S2", "S3", "S4", "S5"]
people, anyone, numbers = (
    st.sampled_from(PEOPLE),
    st.sampled_from([TESTER, EVALUATOR]),
    st.integers(0, 99),
)
orders = st.fixed_dictionaries(
    {
        "nesting": st.sampled_from(["test-setting-subject", "subject-test-setting"]),
        "overlap_phases": st.booleans(),
        "justification": st.just("visits"),
    }
)


class Killed(BaseException):
    pass


class Weeks(RuleBasedStateMachine):
    @initialize(
        tests=st.tuples(a_test("one"), a_test("two")),
        order=orders,
        operator=st.booleans(),
        level=st.sampled_from(["basic", "high"]),
        seed=numbers,
    )
    def begin(self, tests, order, operator, level, seed):
        self.folder = tempfile.TemporaryDirectory()
        self.lab, self.tests, self.crew = LabFolder(self.folder.name), list(tests), PEOPLE[:4]
        for test in self.tests:
            test["min_people"] = min(test["min_subjects"], 1 + seed % 3)
            if test["phase"] == 3:
                test["settings"] = [each | {"attack_potential": 1} for each in test["settings"]]
            elif "criteria" not in test and seed % 2:
                test["criteria"] = [
                    {"metric": "frr", "at_most": 0.3},
                    {"metric": "fta", "at_most": 0.3},
                ]
                test["max_test_non_matches"] = 99
        random = Random(seed)
        weights = [random.randint(1, 9) for _ in WORDS[:-1]] + [1]
        self.keys = {
            "words": " ".join(random.choices(WORDS, weights, k=3000)),
            "profile": {"operator": operator, "max_attack_potential": "basic"},
            "order": order,
            "level": level,
        }
        self.write()
        self.status, self.left = asyncio.run(self.lab.run_until(1)), {}

    def write(self):
        rows = [f"{id_},{id_}" for id_ in self.crew] + ["thumb,S1"] * ("S1" in self.crew)
        self.lab.write(*self.tests, crew="\n".join(["id,person", *rows]), **self.keys)

    def act(self, action, why=TESTER):
        """Each action opens the store anew, as a new process would."""
        before = self.lab.events()
        try:
            asyncio.run(action)
        except BadInput:
            assert self.lab.events() == before
            return False
        except Killed:
            pass
        was, self.status = self.status, self.lab.status()
        if why is TESTER and was.verdict == "FAIL":
            assert self.status.verdict == "FAIL"
        return True

    @rule(present=st.none() | st.lists(people, min_size=1, max_size=3), count=st.integers(1, 40))
    def visit(self, present, count):
        async def sitting():
            live = await self.lab.run_until(count, present=present, practice=int(count % 7 == 0))
            with self.lab.loaded() as afresh:
                assert live == afresh.status()

        self.act(sitting())

    @rule(commits=st.integers(1, 6))
    def kill(self, commits):
        append, left = Journal.append, iter(range(commits))

        async def dying(*arguments):
            if next(left, None) is None:
                raise Killed
            await append(*arguments)

        Journal.append = dying
        try:
            self.act(self.lab.run())
        finally:
            Journal.append = append

    @rule(why=anyone, which=numbers)
    def withdraw(self, why, which):
        if made := self.lab.attempts():
            self.act(self.lab.withdraw(why, seq=made[-1 - which % len(made)].seq), why)

    @rule(
        why=anyone,
        test=st.sampled_from(["one", "two"]),
        who=st.lists(people, max_size=1),
        k=st.booleans(),
    )
    def skip(self, why, test, who, k):
        self.act(
            self.lab.do("skip", why, test=test, setting="k0" if k else None, subjects=who), why
        )

    @rule(why=anyone, test=st.sampled_from(["one", "two"]), who=st.none() | people)
    def top_up(self, why, test, who):
        (before,) = (each for each in self.status.tests if each.id == test)
        if self.act(self.lab.do("top_up", why, test=test, subject=who), why):
            assert why is EVALUATOR
            assert any(each.conclusive < each.required for each in before.settings) or (
                before.verdict == "INCONCLUSIVE"
            )

    @rule(why=anyone, upheld=st.booleans())
    def rule_on_a_point(self, why, upheld):
        for point in self.status.open_points[:1]:
            self.act(self.lab.do("rule", why, point=point.id, upheld=upheld), why)

    @rule(ruling=st.sampled_from(["accept", "reject", "attack"]))
    def review(self, ruling):
        with self.lab.loaded() as record:
            state = record.evaluation
            waiting = [seq for seq in state.reviews.decisions if state.is_waiting(seq)]
        for case in (ticket(state.created, seq) for seq in waiting[:3]):
            self.act(
                self.lab.evaluation.submit(Review(case=case, ruling=ruling), Why(role="operator"))
            )

    @rule(recruit=st.booleans())
    def add(self, recruit):
        was = list(self.crew), list(self.tests)
        if recruit and "S5" not in {*self.crew, *self.left}:
            self.crew.append("S5")
        elif len(self.tests) < 3:
            self.tests.append(attack(id="new", settings=[{"id": "k0", "attack_potential": 1}]))
        self.write()
        if not self.act(self.lab.amend(add=["S5"]), EVALUATOR):
            self.crew, self.tests = was
            self.write()

    @rule(person=people, erased=st.booleans())
    def leave(self, person, erased):
        if person not in self.crew or len(self.crew) == 1:
            return
        was = self.status
        if erased:
            self.act(self.lab.with_file.erase(person, TESTER))
            self.crew.remove(person)
            self.write()
            for before, after in zip(was.tests, self.status.tests, strict=True):
                assert after.verdict == before.verdict or not before.finished
        else:
            self.act(self.lab.do("withdraw_consent", TESTER, person=person))
        for subject in [person, "thumb"] if person == "S1" else [person]:
            self.left.setdefault(subject, self.status.seq)

    @invariant()
    def the_rules_hold(self):
        assert self.lab.evaluation.verify().sound  # which also holds the cache to a fresh fold
        by_id, trials = {test["id"]: test for test in self.tests}, defaultdict(list)
        for a in self.lab.attempts():
            assert all(a.seq < self.left.get(who, a.seq + 1) for who in (a.subject, a.claim))
            if a.outcome != "VOID" and a.role in ("trial", "control"):
                trials[a.test, a.role, a.setting, a.subject, a.trial].append(a)
        for (id_, *_), made in trials.items():
            numbers = [a.attempt for a in made]
            assert len(set(numbers)) == len(numbers)
            assert max(numbers) <= by_id[id_]["max_attempts"]
            outcomes = [a.outcome for a in made]
            final = ["MATCH"] if by_id[id_].get("retry_non_match") else ["MATCH", "NON_MATCH"]
            assert sum(outcome in final for outcome in outcomes) <= 1
        for test in self.status.tests:
            mine = [made for key, made in trials.items() if key[0] == test.id]
            assert test.attempts == sum(map(len, mine))
            assert sum(made[0].role == "trial" for made in mine) <= test.required + test.topped_up
            if test.is_good_for_toe:
                assert all(each.conclusive >= each.required for each in test.settings)

    def teardown(self):
        if hasattr(self, "folder"):
            with suppress(BadInput), self.lab.loaded() as record:
                assert judge(record.evaluation, intervals=True).verdict == self.lab.status().verdict
            self.folder.cleanup()


test_weeks = Weeks.TestCase
test_weeks.settings = settings(max_examples=8, stateful_step_count=25, phases=[Phase.generate])
