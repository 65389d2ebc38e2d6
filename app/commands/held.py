"""`me held`"""

import json
import textwrap

import click

from me.app.flags import agent_flag, json_flag, reports_problems, require_agent
from me.errors import Problem
from me.text import visible


@click.command()
@click.option("--allow", metavar="ID", help="Let the agent do exactly this, once, when it next tries.")
@click.option("--dismiss", metavar="ID", help="Refuse it.")
@json_flag
@agent_flag
@reports_problems
def held(allow: str | None, dismiss: str | None, as_json: bool, agent: str | None) -> None:
    """List, allow or dismiss the actions that were held while nobody was there."""
    inbox = require_agent(agent).agent.inbox
    actions = inbox.checked().actions
    if allow and dismiss:
        raise click.UsageError("Give --allow or --dismiss, one at a time.")
    if chosen := allow or dismiss:
        if all(action.id != chosen for action in actions):
            raise Problem(f"No held action has the id {chosen}. `me held` lists them.")
        inbox.update(lambda it: it.settle(chosen, allow=bool(allow)))
        click.echo("Allowed. `me run --continue` lets the agent go on." if allow else "Dismissed.")
    elif as_json:
        click.echo(json.dumps([action.model_dump(exclude={"key"}) for action in actions]))
    else:
        for action in actions:
            details = "\n".join([action.subject, *(f"{name}: {value}" for name, value in action.facts)])
            title = f"{action.id}  {action.when}  {action.title}{'  (allowed)' * action.allowed}"
            click.echo(visible(f"{title}\n{textwrap.indent(details, '    ')}\n"))
        click.echo("Answer with `me held --allow ID` or `--dismiss ID`." if actions else "Nothing is held.")
