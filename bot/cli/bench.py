"""`chimein bench`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.tables import AsJson, show_tables
from core.errors import ChimeinError

app = typer.Typer(help="Check and time this machine.", no_args_is_help=True)


@app.command()
def gpu(
    device: Annotated[str, typer.Option(help="cuda or mps; or cpu, to try bfloat16.")] = "auto",
    batch: Annotated[
        list[int] | None, typer.Option(min=1, help="A batch size to time. [default: 1, 16, 64]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check each local generator on the GPU against the CPU, and time it. Nothing is downloaded."""
    from tempfile import TemporaryDirectory

    import torch

    from core.networks.device import inference_dtype, pick_device

    where = pick_device(device)
    if where.type == "cpu" and device == "auto":
        raise ChimeinError(
            "torch finds no GPU; check the driver and that torch is a CUDA build, or run the same "
            "check in bfloat16 on the CPU with --device cpu --batch 1."
        )
    from bot.cli.progress import say
    from core.evaluation.devices import TOLERANCE_PERCENT, check, makers
    from core.evaluation.scores import Table

    dtype = torch.bfloat16 if where.type == "cpu" else inference_dtype(where)
    rows = []
    with TemporaryDirectory(prefix="chimein-") as folder:
        for name, make in makers(Path(folder)).items():
            say(f"Checking {name}.")
            rows.append({"generator": name} | check(make, where.type, dtype, batch or (1, 16, 64)))
    card = torch.cuda.get_device_name(where) if where.type == "cuda" else where.type
    title = f"{card} in {dtype}, against the CPU in float32. The bases are random, of 106M weights."
    show_tables([Table("generators", title, rows)], as_json)
    if wrong := [row["generator"] for row in rows if not row["agrees"]]:
        raise ChimeinError(
            f"On {card}, {' and '.join(wrong)} strayed from the CPU by over "
            f'{TOLERANCE_PERCENT:g}%; update the driver and torch, or set device = "cpu".'
        )
