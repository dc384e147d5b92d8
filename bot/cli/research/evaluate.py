"""`chimein evaluate`"""

import typer

from bot.cli.research import (
    evaluate_history,
    evaluate_listener,
    evaluate_networks,
    evaluate_papers,
    evaluate_prompts,
    evaluate_ratings,
    evaluate_reminders,
    evaluate_requests,
    evaluate_sources,
    unanswered,
)

app = typer.Typer(help="Measure the bot beside simpler rules.", no_args_is_help=True)
for command in (
    evaluate_requests.requests,
    evaluate_reminders.reminders,
    evaluate_listener.listener,
    evaluate_listener.turns,
    evaluate_listener.purposes,
    evaluate_history.history,
    evaluate_networks.icred,
    evaluate_networks.icred_lm,
    evaluate_papers.icred_paper,
    evaluate_papers.three_way_paper,
    evaluate_ratings.sheet,
    evaluate_ratings.ratings,
    evaluate_prompts.scenes,
    evaluate_prompts.prompts,
    evaluate_prompts.speed,
    evaluate_sources.sources,
):
    app.command()(command)
app.command("questions")(unanswered.evaluate)
