"""`me completion`"""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that completes the commands, flags and agent names of me and me-tui.

    \b
    bash, in ~/.bashrc:               eval "$(me completion bash)"
    zsh, in ~/.zshrc after compinit:  eval "$(me completion zsh)"
    fish, in config.fish:             me completion fish | source
    """
    from click.shell_completion import get_completion_class

    from me.app.cli import cockpit, me

    kind = get_completion_class(shell)
    assert kind
    for command, program, variable in ((me, "me", "_ME_COMPLETE"), (cockpit, "me-tui", "_ME_TUI_COMPLETE")):
        click.echo(kind(command, {}, program, variable).source())
