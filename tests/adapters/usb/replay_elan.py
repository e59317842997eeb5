"""Run under umockdev: the real driver and libfprint go through what the real reader was asked."""

import json

from biorig_adapters.libfprint.connection import environment
from biorig_drivers.libfprint.reader import Reader


def to_its_end(state):
    while not state.is_over:
        state = reader.poll(state, 20)
    return state


reader = Reader()
seen = {"reader": reader.open(environment(None))[:5]}
enrolled = to_its_end(reader.begin_enrolment("nobody"))
template = enrolled.result
seen["touches"] = enrolled.touches
seen["holds"] = reader.holds(template)
seen["matches"] = [to_its_end(reader.begin_verification(template)).result for _ in range(2)]
seen["deleted"] = reader.delete(template)
reader.close()
print(json.dumps(seen))
