"""`completion`: the script that lets a shell complete commands, options, ids and devices."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(tuple(SHELLS)))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a script for tab completion in your shell.

    \b
    Examples:
      chameleon-sensor completion bash | sudo tee /etc/bash_completion.d/chameleon-sensor
      echo 'eval "$(chameleon-sensor completion zsh)"' >> ~/.zshrc
      chameleon-sensor completion fish > ~/.config/fish/completions/chameleon-sensor.fish
    """
    click.echo(SHELLS[shell](ctx.find_root().command, {}, "chameleon-sensor", "_CHAMELEON_SENSOR_COMPLETE").source())
