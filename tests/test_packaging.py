"""The installed package must hold its weights and migrations."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.logs import write_transcript
from tests.support.running import ROOT

SHIPPED = ["bot", "core", "storage", "pyproject.toml", "README.md", "LICENSE", ".gitignore"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", source)  # By way of an sdist.
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        run("git", *identity, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("publish", [as_wheel, as_git_url])
def test_an_installed_copy_replays_a_log(tmp_path, publish):
    if publish is as_git_url and not shutil.which("git"):
        pytest.skip("needs git")
    source, target = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    run(sys.executable, "-m", "pip", "install", *options, publish(source))
    shutil.rmtree(source)

    installed = {**os.environ, "PYTHONPATH": str(target)}
    where = run(sys.executable, "-c", "import core; print(core.__file__)", env=installed)
    assert where.startswith(str(target))
    log = write_transcript(tmp_path / "log.jsonl", (0, "ann", "@chime is the mirror down?"))
    reply = json.loads(run(target / "bin/chimein", "replay", log, "--json", env=installed))
    assert reply["addressee"] == "ann" and reply["text"]
