"""Reply links made by people, in the layout of Kummerfeld et al. (2019)."""

from collections import defaultdict
from pathlib import Path

from storage.logs.errors import line_error
from storage.logs.lines import read_lines


def read_links(log: Path) -> dict[str, tuple[str, ...]]:
    """For `X.raw.txt`, each line's parents from `X.annotation.txt`. Empty if there is none."""
    path = log.with_name(log.name.removesuffix(".raw.txt") + ".annotation.txt")
    if not path.is_file():
        return {}
    parents: defaultdict[str, list[str]] = defaultdict(list)
    for number, text in read_lines(path):
        try:
            parent, child = sorted(map(int, text.split()[:2]))
        except ValueError:
            raise line_error(path, number, "not a link; write it like '1002 1003 -'") from None
        parents[str(child)].append(str(parent))
    return {child: tuple(sorted(set(ids), key=int, reverse=True)) for child, ids in parents.items()}
