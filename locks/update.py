"""Writes the lock files from pyproject.toml. It needs uv. Versions stay unless told otherwise.

python3 locks/update.py [--upgrade | --upgrade-package NAME]
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
TORCH = "torch==2.13.0"
FOR_BUILDING = ("hatchling", "editables")
ONLY_FOR_PYPIS_TORCH = re.compile(r"(torch|triton|nvidia-[\w-]+|cuda-[\w-]+)==")


def resolved(pins: str, *options: str) -> list[str]:
    """An entry for each package, with its markers and hashes, for every system and Python."""
    with TemporaryDirectory() as folder:
        output, more = Path(folder, "pins.txt"), Path(folder, "more.in")
        output.write_text(pins)
        more.write_text("\n".join((TORCH, *FOR_BUILDING)))
        command = ["uv", "pip", "compile", HERE.parent / "pyproject.toml", more, "-o", output]
        command += ["--universal", "--python-version", "3.11", "--generate-hashes"]
        subprocess.run([*command, "--no-header", "--no-annotate", "-q", *options], check=True)
        return re.split(r"(?<=\n)(?=\w)", output.read_text())


def main(options: list[str]) -> None:
    before = "".join(path.read_text() for path in HERE.glob("*.txt"))
    everything = resolved(before, "--extra", "dev", *options)
    to_run = resolved("".join(everything))
    files = {
        "runtime.txt": [entry for entry in to_run if not ONLY_FOR_PYPIS_TORCH.match(entry)],
        "torch.txt": [entry for entry in to_run if ONLY_FOR_PYPIS_TORCH.match(entry)],
        "development.txt": [entry for entry in everything if entry not in to_run],
    }
    for name, entries in files.items():
        (HERE / name).write_text("# Written by update.py.\n" + "".join(entries))


if __name__ == "__main__":
    main(sys.argv[1:])
