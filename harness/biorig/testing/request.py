"""The Request that an adapter gets from the suite."""

from dataclasses import dataclass, field
from typing import Any

from biorig.plugin import BenchFault, Cue, Presenter


@dataclass
class StagedRequest:
    presenter: Presenter[Any]
    cue: Cue
    pseudonym: str
    reference: str | None
    answered: int
    nobody_comes: bool = False
    storing_fails: bool = False
    announced: list[str] = field(default_factory=list)

    async def lift(self) -> None:
        await self.presenter.lift()

    async def present(self) -> None:
        if not self.nobody_comes:
            await self.presenter.present(self.cue)

    async def storing(self, reference: str) -> None:
        self.announced.append(reference)
        if self.storing_fails:
            raise BenchFault("this ATTEMPT is over")

    def keep(self, image: bytes) -> None:
        assert bytes(image).startswith(b"\x89PNG"), "`keep` takes a PNG file"
