"""Takes an evaluation from upload to report, over HTTP alone. Expect PASS.

biorig serve --config server.toml &
export BIORIG_TOKEN=$(biorig token create pipeline --role tester)
python evaluate.py http://127.0.0.1:8000 simulated-lock    # the server drives the device
python evaluate.py http://127.0.0.1:8000 own-rig           # this script does
"""

import json
import os
import sys
import time
import uuid
from base64 import b64encode
from pathlib import Path

import httpx

HERE = Path(__file__).parent
TRIES = 30


def call(api, method, path, body=None):
    """With one key for all its tries, a call whose answer was lost cannot act twice."""
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    for _ in range(TRIES):
        try:
            response = api.request(method, path, json=body, headers=headers)
        except httpx.TransportError:
            time.sleep(1)
            continue
        if response.is_error:
            sys.exit(response.json()["detail"])
        return response
    sys.exit("the server does not answer")


def upload(name):
    return {"base64": b64encode((HERE / name).read_bytes()).decode()}


def watch(api, evaluation):
    """Prints each ATTEMPT until the sitting ends. If the stream breaks, it resumes with no gap."""
    fields = {"id": "0"}
    for _ in range(TRIES):
        headers, last = {"Last-Event-ID": fields["id"]}, fields["id"]
        try:
            with api.stream("GET", f"{evaluation}/events", headers=headers) as response:
                for line in response.raise_for_status().iter_lines():
                    name, _, value = line.partition(": ")
                    fields[name] = value
                    if name != "data":
                        continue
                    last, data = fields["id"], json.loads(value)
                    if fields["event"] == "attempt":
                        show(data)
                    elif fields["event"] == "sitting" and data["state"] == "idle":
                        return
        except httpx.TransportError:
            time.sleep(1)
        fields["id"] = last
    sys.exit("the stream keeps breaking")


def drive(api, evaluation):
    """Asks for each task, and posts what the TOE did. The server counts, and keeps the limits."""
    while (sitting := call(api, "POST", f"{evaluation}/next").json())["state"] != "idle":
        if (screen := sitting["screen"]) and (task := screen["prompt"]):
            outcome = pretend_rig(task, screen["cue"])
            answer = call(api, "POST", f"{evaluation}/prompts/{task['id']}/outcome", outcome).json()
            if answer["attempt"]:
                show(answer["attempt"])


def pretend_rig(task, cue):
    """Your hardware goes here. This stands in for a TOE that knows each finger from a fake."""
    if task["kind"] == "verify":
        return {"result": "rejected" if cue["species"] else "accepted"}
    return {"result": {"enrol": "enrolled", "remove": "removed"}[task["kind"]]}


def show(attempt):
    print("{test} {subject} {role} {trial}.{attempt}: {outcome}".format(**attempt))


def main(url, bench):
    token = os.environ["BIORIG_TOKEN"]
    api = httpx.Client(
        base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=300
    )
    id_ = f"{bench}-{time.strftime('%Y%m%d-%H%M%S')}"
    new = {"id": id_, "bench": bench, "level": "basic", "toe": {"name": "Door lock"}}
    files = {"profile": upload("profile.toml"), "crew": upload("crew.csv")}
    print(*call(api, "POST", "/evaluations", new | files).json()["cautions"], sep="\n")

    evaluation = f"/evaluations/{id_}"
    call(api, "POST", f"{evaluation}/start")
    adapters = {each["name"]: each["adapter"] for each in call(api, "GET", "/benches").json()}
    (drive if adapters[bench] == "tooling" else watch)(api, evaluation)

    (out := Path(id_)).mkdir()
    for name in ("report.pdf", "evidence.zip"):
        (out / name).write_bytes(call(api, "GET", f"{evaluation}/report/{name}").content)
    status = call(api, "GET", evaluation).json()
    mark = "SIMULATED " if status["simulated"] else ""
    print(f"{mark}{status['verdict']} ({status['state']}). The report is in {out}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
