"""How long the server takes to answer, for the console and the API, in the store of
`laboratory.py`.

Usage: python benchmarks/pages.py FOLDER [ID ...]

The first call about an evaluation that needs its journal folded is shown apart.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import httpx
from timing import biorig, copy_of, served, timed
from workload import EVALUATIONS

REPEATS = 5
OF_THE_STORE = "/", "/review", "/api/v1/evaluations"
PAGES = (
    "",
    "/grid?test=mated&amiss=true",
    "/attempts",
    "/attempts?subject=S0",
    "/attempts?subject=nobody",
    "/attempts?test=strangers&rate=far&errors=true",
    "/attempts?mark=upheld",
    "/crew",
    "/bench",
    "/bench/people",
    "/points",
    "/changes",
    "/changes?find=nobody",
    "/report",
    "/rates/tests",
)
ROUTES = "", "/attempts?outcome=VOID", "/grid", "/outstanding", "/log", "/crew"

Line = tuple[str, Callable[[], httpx.Response]]


def of_an_evaluation(http: httpx.Client, id_: str) -> Iterator[Line]:
    api, fresh = f"/api/v1/evaluations/{id_}", {"X-Refresh": "true"}
    print(f"{id_}: folded in {timed(lambda: http.get(f'{api}/log')).clock_s:.2f} s")
    for path in PAGES:
        url = f"/evaluations/{id_}{path}"
        yield f"page {path or '/'}", lambda url=url: http.get(url, headers=fresh)
    for path in ROUTES:
        yield f"GET {path or '/'}", lambda path=path: http.get(api + path)
    if cases := http.get(f"{api}/queue").json():
        yield "page of the queue", lambda: http.get(f"/review/{id_}")
        rulings = ({"case": case["ticket"], "ruling": "accept"} for case in cases)
        yield "POST /review", lambda: http.post(f"{api}/review", json=next(rulings))
    wanted = {"test": "mated", "role": "trial", "outcome": "MATCH"}
    made = http.get(f"{api}/attempts", params=wanted).json()["attempts"]
    urls, why = (f"{api}/attempts/{each['seq']}/withdraw" for each in made), {"reason": "timed"}
    yield "POST /withdraw", lambda: http.post(next(urls), json=why)


def show(lines: Iterator[Line]) -> None:
    for name, call in lines:
        first, *later = (
            1000 * timed(lambda call=call: call().raise_for_status()).clock_s
            for _ in range(1 + REPEATS)
        )
        print(f"  {name:36} first {first:6.0f} ms, then {median(later):5.0f} ms", flush=True)


def main(source: str, *ids: str) -> None:
    with copy_of(Path(source)) as folder:
        token = biorig(folder, "token", "create", "benchmark", "--role", "evaluator")
        options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": None}
        with served(folder) as url, httpx.Client(base_url=url, trust_env=False, **options) as http:
            show((path, lambda path=path: http.get(path)) for path in OF_THE_STORE)
            for id_ in ids or EVALUATIONS:
                show(of_an_evaluation(http, id_))


if __name__ == "__main__":
    main(*sys.argv[1:])
