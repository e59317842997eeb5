"""Prints the register of ARTEFACTs."""

from biorig.lab.core.kept_artefact import KeptArtefact
from biorig.lab.core.output import plain
from biorig.method.vocabulary import counted


def register(found: list[KeptArtefact]) -> None:
    if not found:
        print("No ARTEFACT is registered; `biorig register-artefact` adds one.")
    for each in found:
        one(each)
    if private := [f"--picture {seq}" for each in found for seq in each.private_pictures]:
        print("To print the pictures that show crew members, authorise with", *private)


def one(artefact: KeptArtefact) -> None:
    facts = [
        artefact.species + f" of {artefact.source}" * bool(artefact.source),
        str(artefact.cost or "no cost"),
        ", ".join(f"picture {seq}" for seq in artefact.pictures) or "no picture",
        f"{counted(artefact.attempts, 'presentation')}, {artefact.successes:,} got through",
    ]
    in_reports = f" ({artefact.pseudonym})" * (artefact.pseudonym != artefact.id)
    print(plain(f"{artefact.id}{in_reports}: {'; '.join(facts)}"))
    if artefact.method:
        print(plain(f"  Method: {artefact.method}"))
    for remark in artefact.remarks:
        print(f"  Caution: {remark}")
