"""Options that several research commands take."""

from pathlib import Path
from typing import Annotated

import typer

from core.research.corpus.splits import Split

DataOption = Annotated[
    list[Path], typer.Option("--data", help="A folder of unpacked logs. Repeat it for each set.")
]
SplitOption = Annotated[Split, typer.Option(help="Tune on dev; run test to report.")]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]
