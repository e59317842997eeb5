"""Everybody acts at once, in a seeded order: what was acknowledged is in the journal, once."""

import asyncio
import os
from collections import Counter
from random import Random

import pytest

from tests.support.lab import mated

E = "/evaluations/e"
SEEDS = range(int(os.environ.get("CROWD_SEEDS", 1)))


class Crowd:
    def __init__(self, served, seed):
        self.tester, self.evaluator = served.tester, served.evaluator
        self.operator, self.random = served.operator, Random(seed)
        self.made, self.done = [], Counter()  # as they were acknowledged

    async def send(self, client, path, **body):
        """Twice at once, as an impatient client does."""
        key = {"Idempotency-Key": f"{self.random.random()}"}
        both = await asyncio.gather(*(client.post(E + path, json=body, headers=key) for _ in "12"))
        assert {each.status_code for each in both} <= {200, 409, 422}, [each.text for each in both]
        acted = [each for each in both if each.is_success]
        assert len({each.content for each in acted}) <= 1
        return acted[0].json() if acted else None

    async def tab(self, others):
        while not others.done():
            screen = (await self.tester.read(f"{E}/sitting"))["screen"]
            if prompt := screen and screen["prompt"]:
                key = self.random.choice("mn") if prompt["choices"] else ""
                answered = await self.send(
                    self.tester, f"/prompts/{prompt['id']}/answer", answer=key
                )
                if attempt := key and answered and answered["attempt"]:
                    assert attempt["outcome"] == {"m": "MATCH", "n": "NON_MATCH"}[key]
                    self.made.append(attempt["seq"])
            await asyncio.sleep(self.random.random() / 10)

    async def withdraw(self):
        seq = self.random.choice(await self.tester.attempts(role="trial"))["seq"]
        self.done["withdrawn"] += bool(
            await self.send(self.evaluator, f"/attempts/{seq}/withdraw", reason="slip")
        )

    async def review(self):
        for case in (await self.operator.read(f"{E}/queue"))[:1]:
            taken = await self.send(self.operator, "/review", case=case["ticket"], ruling="accept")
            self.done["reviewed"] += taken["ruled"] if taken else 0

    async def rest(self):
        await self.send(self.evaluator, "/pause")
        await self.tester.do(f"{E}/start")

    async def act(self, action):
        for _ in range(3):
            await asyncio.sleep(self.random.random() / 2)
            await action()


@pytest.mark.parametrize("seed", SEEDS)
async def test_nothing_is_lost_or_doubled(serve, either_lab, seed):
    crowd = Crowd(await serve(on=either_lab), seed)
    tester, made, done = crowd.tester, crowd.made, crowd.done
    await tester.begin(mated(min_trials=999), bench="manual", profile={"operator": True})
    await tester.key("", "y", "", "m")
    others = asyncio.gather(*map(crowd.act, (crowd.withdraw, crowd.review, crowd.rest)))
    await asyncio.gather(others, crowd.tab(others), crowd.tab(others))
    await tester.do(f"{E}/pause")

    counted = [
        a for a in await tester.attempts(role="trial") if a["outcome"] != "VOID" or a["withdrawn"]
    ]
    assert [each["seq"] for each in counted[1:]] == sorted(made)
    events = Counter(
        [data["kind"] async for kind, _, data in tester.events(follow=False) if kind == "journal"]
    )
    assert [events[kind] for kind in ("withdrawn", "reviewed")] == [
        done["withdrawn"],
        done["reviewed"],
    ]
    assert either_lab.evaluation.verify().sound
