"""The commands that keep running."""

from typing import Annotated

from typer import Option

Host = Annotated[str, Option(help="The address to listen on. There is no login.")]


def up(
    host: Host = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, help="The port of Dagster's UI.")] = 3000,
) -> None:
    """Run Dagster's UI and daemon, which keep the lake up to date."""
    from resources.settings import load_settings
    from wikiedits_assets.deployment.services import run_services

    run_services(load_settings(), host, port)
