"""`chimein evaluate`"""

import typer

from bot.cli import evaluate_listener, evaluate_networks, evaluate_prompts, evaluate_sources

app = typer.Typer(help="Measure the bot beside simpler rules.", no_args_is_help=True)
for command in (
    evaluate_listener.listener,
    evaluate_listener.turns,
    evaluate_networks.icred,
    evaluate_networks.icred_lm,
    evaluate_prompts.scenes,
    evaluate_prompts.prompts,
    evaluate_prompts.speed,
    evaluate_sources.sources,
):
    app.command()(command)
