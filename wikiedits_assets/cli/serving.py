"""The commands that keep running."""

from typing import Annotated

from typer import Option

Host = Annotated[str, Option(help="The address to listen on. There is no login.")]


def up(
    host: Host = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, help="The port of Dagster's UI.")] = 3000,
    web_port: Annotated[int, Option(min=1, max=65535, help="That of the web server.")] = 8000,
) -> None:
    """Keep the lake up to date, and serve Dagster's UI and the pages."""
    from resources.settings import load_settings
    from wikiedits_assets.cli.services import run_services

    run_services(load_settings(), host, port, web_port)


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    wiki: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show only this wiki. Repeat it for more.")
    ] = None,
    no_text: Annotated[bool, Option("--no-text", help="Leave the text of pages out.")] = False,
    root_path: Annotated[
        str, Option(metavar="PATH", help="The path under which a proxy shows it, such as /stats.")
    ] = "",
) -> None:
    """Serve only the explorer, the trending page and its API."""
    import uvicorn

    from resources.settings import load_settings
    from wikiedits_assets.notices import notices
    from wikiedits_assets.query.published import Publication
    from wikiedits_assets.web.app import create_app
    from wikiedits_assets.web.ports import refuse_taken_port
    from wikiedits_assets.web.serving import checked_root_path

    settings, root_path = load_settings(), checked_root_path(root_path)
    publication = Publication(frozenset(wiki or ()), has_text=not no_text)
    publication.refuse_unknown_wikis(settings)
    refuse_taken_port(host, port)
    app = create_app(settings, host, publication, root_path)
    notices.info(f"The web server is at http://{host}:{port}{root_path}.")
    uvicorn.run(app, host=host, port=port, log_level="warning")
