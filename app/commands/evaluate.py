"""`me eval`"""

import click

from me.app.flags import reports_problems


@click.command("eval")
@click.argument("model")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before spending.")
@click.option("--json", "as_json", is_flag=True, help="Print the profile as one object.")
@click.option("--samples", type=click.IntRange(min=1), metavar="N", help="At most N cases for each measure.")
@click.option(
    "--reply-tokens",
    type=click.IntRange(16, 32_000),
    default=2_000,
    metavar="N",
    help="Cut a reply here. Default: 2000.",
)
@reports_problems
def evaluate(model: str, yes: bool, as_json: bool, samples: int | None, reply_tokens: int) -> None:
    """Run six probes on MODEL, and write the profile that the layers obey. `local` is the configured GGUF file."""
    from me.app.console.evaluation import evaluate_model

    evaluate_model(model, samples, reply_tokens, confirmed=yes, as_json=as_json)
