"""Prints the lab's pictures and species."""

from biorig.lab.core.output import plain
from biorig.lab.read.illustrations import Album


def album(found: Album) -> None:
    if not found.pictures:
        print("No pictures yet; `biorig add-picture` adds one.")
    for each in found.pictures:
        caption = f": {each.caption}" * bool(each.caption)
        shows = f" (shows {each.shows}, so only `authorise --picture` prints it)" * bool(each.shows)
        print(plain(f"Picture {each.seq}, of {each.depicts}{shows}{caption}"))
    for species in found.species:
        print(plain(f"Species {species.name}"))
        for key in ("made", "cost", "time"):
            print(plain(f"  {key}: {getattr(species, key) or 'not recorded'}"))
