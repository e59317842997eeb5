"""Giving or correcting a table that describes an evaluation, such as its job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from biorig.errors import BadInput
from biorig.files.evaluation import validate_fields
from biorig.files.job import JobTable
from biorig.files.mobile import MOBILE, MobileTable
from biorig.lab.change.submit import Amendment
from biorig.lab.core.descriptions import described
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.setup.describing import describing, in_words
from biorig.method.job import JOB
from biorig.method.profile.fields import Schema
from biorig.store.journal.inbox import Request


@dataclass(frozen=True)
class Describe(Amendment[list[str]]):
    """Replaces those keys of one table. It returns what was recorded, in words."""

    keys: Mapping[str, Any]
    name: ClassVar[str]
    schema: ClassVar[type[Schema]]

    def draft(self, loaded: Loaded, why: Why) -> tuple[Sequence[Request], list[str]]:
        why.require_evaluator()
        given = validate_fields(self.schema, dict(self.keys))
        was = described(loaded.journal, self.name)
        merged = was | given.model_dump(mode="json", exclude_unset=True)
        if (table := {key: value for key, value in merged.items() if value}) == was:
            raise BadInput(f"that changes nothing in the {self.name} details")
        stamp = why.stamp(loaded.notebook)
        event = describing(loaded.evaluation, loaded.notebook, self.name, was, table, **stamp)
        return [event], [*in_words(self.name, was, table)]


class SetJob(Describe):
    """Gives or corrects those keys of `[job]`. The others stay, and an empty value clears one."""

    name = JOB
    schema = JobTable


class SetMobile(Describe):
    """Gives or corrects those keys of `[mobile]`, as `SetJob` does those of `[job]`."""

    name = MOBILE
    schema = MobileTable
