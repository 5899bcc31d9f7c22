"""`chameleon-sensor config`"""

from pathlib import Path

import click

from chameleon_sensor.cli.options import config_option, json_option

file_argument = click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))


@click.group()
def command() -> None:
    """Check or show the configuration.

    \b
    Examples:
      chameleon-sensor config check
      chameleon-sensor config show --config ./chameleon.toml
    """


@command.command()
@file_argument
@config_option
@json_option
def check(file: Path | None, config: Path | None, as_json: bool) -> None:
    """Check every key and value, and the certificates and URLs that they name.

    The exit status is 2 if anything is wrong.

    \b
    Examples:
      chameleon-sensor config check
      chameleon-sensor config check ./chameleon.toml
    """
    from chameleon_sensor.daemon.setup import check_thoroughly
    from chameleon_sensor.present.terminal import print_json, print_paragraph

    path = file or config
    check_thoroughly(path)
    if as_json:
        print_json([{"file": path and str(path), "ok": True}])
    else:
        print_paragraph(f"{path} is valid." if path else "There is no configuration file, so the defaults apply.")


@command.command()
@file_argument
@config_option
@json_option
def show(file: Path | None, config: Path | None, as_json: bool) -> None:
    """Print the settings as the sensor understands them, with the defaults filled in and passwords left out.

    \b
    Examples:
      chameleon-sensor config show
      chameleon-sensor config show --json | jq .log
    """
    import re

    import msgspec

    from chameleon_sensor.config.load import load_config
    from chameleon_sensor.config.places import find_log
    from chameleon_sensor.present.terminal import print_encoded

    settings = msgspec.to_builtins(load_config(file or config))
    settings["log"] = settings["log"] or str(find_log())
    settings["notify"]["urls"] = [
        re.sub(r"(?s)^(\w+://)?.*", r"\1...", url, count=1) for url in settings["notify"]["urls"]
    ]
    if url := settings["update"]["url"]:
        settings["update"]["url"] = re.sub(r"//[^/]*@", "//...@", url)
    print_encoded([msgspec.json.format(msgspec.json.encode(settings), indent=-1 if as_json else 2)])
