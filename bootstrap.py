"""Set Chimein up in .venv with nothing but Python, then run it or its checks.

python3 bootstrap.py run      or any other chimein command, with its options
python3 bootstrap.py test     the tests, with any pytest options
python3 bootstrap.py lint     ruff, mypy and import-linter
"""

import hashlib
import itertools
import os
import platform
import re
import shutil
import subprocess
import sys
import threading
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
LOCKS = ROOT / "locks"
CPU_TORCH = "torch==2.13.0+cpu"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
ALL_CORES = ("--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal")
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Chimein needs Python 3.11 or later, and this is {platform.python_version()}.")
    if not arguments:
        sys.exit(__doc__)
    command, options = arguments[0], arguments[1:]
    set_up(for_development=command in ("test", "lint"))
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *(options or ALL_CORES)], cwd=ROOT)
    if command == "lint":
        return max(subprocess.call([PROGRAMS / name, *rest], cwd=ROOT) for name, *rest in LINTERS)
    chimein = str(PROGRAMS / "chimein")
    if os.name == "posix":  # Becoming the bot lets signals reach it.
        os.execv(chimein, [chimein, *arguments])
    return subprocess.call([chimein, *arguments])


def set_up(for_development: bool) -> None:
    """Install, unless that was done for these very versions in this very folder."""
    files = (ROOT / "pyproject.toml", *sorted(LOCKS.glob("*.txt")))
    wanted = hashlib.sha256(b"".join(map(Path.read_bytes, files)) + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "chimein-installed"
    done = stamp.read_text() if stamp.exists() else ""
    if done == wanted + " dev" or (done == wanted and not for_development):
        return
    print(f"Installing into {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr)
    if not shutil.which("pip", path=str(PROGRAMS)):
        try:
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        except (subprocess.CalledProcessError, SystemExit):
            sys.exit("Python cannot make a virtual environment; install python3-venv.")
    locks = ["runtime.txt", *["development.txt"] * for_development]
    if needs_cpu_torch():
        install_cpu_torch()
    else:
        locks.append("torch.txt")
    locked = ["--require-hashes", *(f"--requirement={LOCKS / name}" for name in locks)]
    for arguments in (locked, ["--no-build-isolation", "--editable", str(ROOT)]):
        if (result := pip(*arguments)).returncode:
            sys.exit(f"{result.stdout}\nInstalling failed; pip's reason is above.")
    stamp.write_text(wanted + " dev" if for_development else wanted)


def needs_cpu_torch() -> bool:
    """On Linux, PyPI's torch brings gigabytes of CUDA, which is no use without an NVIDIA GPU."""
    return platform.system() == "Linux" and not shutil.which("nvidia-smi")


def install_cpu_torch() -> None:
    """A mirror or a folder of wheels that pip already knows comes before PyTorch's own index."""
    if pip(CPU_TORCH).returncode == 0:
        return
    result = pip(CPU_TORCH, "--index-url", CPU_INDEX)
    probe = "import importlib.util as u; raise SystemExit(not u.find_spec('torch'))"
    if result.returncode and subprocess.call([PYTHON, "-c", probe]):
        sys.exit(
            f"{result.stdout}\nCannot get torch's CPU build from {CPU_INDEX}; check the network, "
            f"or install any build with `{PYTHON} -m pip install torch` and run this again."
        )


def pip(*arguments: str) -> "subprocess.CompletedProcess[str]":
    """It shows each step as it begins, and keeps the rest for if it fails."""
    command = [PYTHON, "-u", "-m", "pip", "install", "--no-deps", *arguments]
    command.append("--disable-pip-version-check")
    lines = []
    with subprocess.Popen(
        command, text=True, errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        for line in process.stdout or ():
            lines.append(line)
            if found := re.match(r"Collecting ([\w.-]+)", line):
                show(f"  fetching {found[1]}")
            elif line.startswith("Installing collected packages"):
                show(f"  unpacking {line.count(',') + 1} packages", stays=True)
                threading.Thread(target=show_time, args=[process], daemon=True).start()
    return subprocess.CompletedProcess(command, process.returncode, "".join(lines[-60:]))


def show_time(process: "subprocess.Popen[str]") -> None:
    """pip says nothing while it unpacks, which is the longest step."""
    for seconds in itertools.count(10, 10):
        time.sleep(10)
        if process.returncode is not None:
            return
        show(f"  still unpacking, after {seconds} s")


def show(step: str, stays: bool = False) -> None:
    """On a terminal, each step takes the place of the last."""
    end = "\r" if sys.stderr.isatty() and not stays else "\n"
    print(step.ljust(50 * sys.stderr.isatty()), end=end, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
