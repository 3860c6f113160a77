"""The command that writes a wiki's articles as plain text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from resources.errors import UserError


def corpus(
    wiki: Annotated[str, Argument(help="Its name in this lake.")],
    output: Annotated[Path, Option(metavar="FILE", help="A .parquet or .jsonl file.")],
    at: Annotated[str | None, Option(metavar="TIME", help="The pages as they stood then.")] = None,
    namespace: Annotated[
        list[int] | None,
        Option(metavar="N", help="May be repeated. Default: those that hold articles."),
    ] = None,
    sections: Annotated[
        bool, Option("--sections", help="Write a row for each section, with its headings.")
    ] = False,
) -> None:
    """Write a wiki's articles as plain text, with no markup."""
    if (suffix := output.suffix.lower()) not in (".parquet", ".jsonl", ".ndjson"):
        raise UserError(f"End {output} in .parquet or .jsonl, to say how to write it.")
    if output.is_dir() or not output.parent.is_dir():
        raise UserError(f"{output} must be a file in a folder that exists.")

    from resources.settings import load_settings
    from wikiedits_assets.notices import counted, notices
    from wikiedits_assets.query.corpus import write_corpus
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.times import parsed_time

    time = None if at is None else parsed_time(at)
    unfinished = output.with_name(f"{output.name}.unfinished")
    try:
        with open_lake(load_settings()) as (lake, session), unfinished.open("wb") as file:
            written = write_corpus(
                lake, session, wiki, file, suffix == ".parquet", time, namespace or (), sections
            )
        unfinished.replace(output)
    finally:
        unfinished.unlink(missing_ok=True)
    notices.info(f"Wrote {counted(written.pages, 'page')} to {output}.")
    if written.without_text:
        left = counted(written.without_text, "page")
        notices.warning(f"Left out {left} whose text is hidden or not in the lake.")
