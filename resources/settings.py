"""Settings: wikiedits.toml in the lake's folder, overridden by WIKIEDITS_* variables."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import BeforeValidator, ByteSize, Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from resources.errors import UserError
from resources.machine import default_memory_limit, worker_count

Names = Annotated[
    tuple[str, ...],
    NoDecode,
    BeforeValidator(
        lambda names: names.replace(",", " ").split() if isinstance(names, str) else names
    ),
]
_ONLY_VARIABLES = ("home", "workers")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WIKIEDITS_", extra="forbid", frozen=True)

    home: Path = Field(
        default=platformdirs.user_data_path("wikiedits", appauthor=False),
        description="The lake's folder. Only the variable can set it.",
    )
    contact: str = Field(
        default="",
        pattern=r"^[ -~]*$",
        description="Your email address or user page, sent to servers in the User-Agent.",
    )
    engine: Literal["duckdb", "spark"] = Field(
        default="duckdb", description="What builds the large tables: duckdb or spark."
    )
    workers: int = Field(
        default_factory=worker_count,
        ge=1,
        le=1024,
        description="How many cores a run keeps busy. Only the variable can set it.",
    )
    memory_limit: Annotated[ByteSize, Field(ge=128 * 2**20)] = Field(
        default_factory=lambda: ByteSize(default_memory_limit()),
        description="What DuckDB may hold before it spills to disk, such as 4GiB.",
    )
    dumps_url: HttpUrl = Field(
        default=HttpUrl("https://dumps.wikimedia.org"), description="The dump site or a mirror."
    )
    stream_url: HttpUrl = Field(
        default=HttpUrl("https://stream.wikimedia.org"), description="EventStreams."
    )
    pageviews_url: HttpUrl | Literal[""] = Field(
        default=HttpUrl("https://wikimedia.org/api/rest_v1/metrics/pageviews"),
        description="The Pageviews API. Empty turns views off.",
    )
    follow: Names = Field(
        default=("enwiki",), description="The wikis to follow live, with commas. Empty for none."
    )
    apis: dict[str, HttpUrl] = Field(
        default={}, description="Wikis that are followed by polling, each with its API's address."
    )
    api_url: str = Field(
        default="https://{domain}/w/api.php", description="The Action API of a Wikimedia wiki."
    )
    api_repair_limit: int = Field(
        default=10_000,
        ge=0,
        description="How many missing revisions of a wiki one build may fetch. 0 fetches none.",
    )
    trending_rules: Literal["shipped", "proposal"] = Field(
        default="shipped", description="When a page is too slow to track: shipped or proposal."
    )
    event_retention_days: int = Field(
        default=70, ge=3, le=36500, description="How long edit_events keeps a wiki's events."
    )
    allowed_hosts: Names = Field(
        default=(), description="Names that the web server answers to, besides loopback's."
    )
    dagster_modules: Names = Field(
        default=(), description="Further modules of Dagster definitions for `up` to load."
    )
    catalog_uri: SecretStr = Field(
        default=SecretStr(""),
        description="A postgresql:// or REST catalog, in place of the SQLite file in the lake.",
    )
    catalog_properties: dict[str, SecretStr] = Field(
        default={}, description="A REST catalog's client properties, such as token or warehouse."
    )
    warehouse: str = Field(
        default="",
        pattern=r"^$|^/|^s3://[^/]",
        description="An absolute folder or s3://bucket/prefix for the tables' files.",
    )
    self_contained: bool = Field(
        default=False,
        description="Keep the catalog and warehouse in the lake's folder, whatever variables say.",
    )
    s3_endpoint: HttpUrl | None = Field(default=None, description="An S3 server other than AWS.")
    s3_region: str = Field(default="us-east-1", description="The bucket's region.")
    s3_access_key_id: SecretStr = Field(
        default=SecretStr(""), description="Left empty, AWS's own sources of keys are used."
    )
    s3_secret_access_key: SecretStr = Field(default=SecretStr(""), description="Its secret.")
    spark_master: str = Field(default="local[*]", description="Such as spark://host:7077.")
    spark_properties: dict[str, str] = Field(
        default={}, description="More of Spark's own properties. In a variable, as JSON."
    )
    spark_jars: Path | None = Field(
        default=None, description="A folder of Spark's jars, in place of Maven Central."
    )
    merge_on_read: bool = Field(
        default=False, description="Whether Spark marks changed content rows, and rewrites no file."
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def demo_home(home: Path) -> Path:
    """The demo has a lake of its own, beside the user's."""
    return home.with_name(f"{home.name}-demo")


def load_settings(home: Path | None = None) -> Settings:
    """The settings of the lake in `home`, by default the user's own."""
    default_home = os.environ.get("WIKIEDITS_HOME") or Settings.model_fields["home"].default
    home = Path(home or default_home).expanduser().resolve()
    _refuse_misspelt_variables()
    try:
        settings = Settings(**_read_toml(home / "wikiedits.toml"))
    except SettingsError as error:
        raise UserError(f"A WIKIEDITS_ variable is not JSON: {error}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        place = "in wikiedits.toml or " * (name not in _ONLY_VARIABLES)
        raise UserError(
            f"The setting {name} ({place}WIKIEDITS_{name.upper()}) is wrong: {problem['msg']}."
        ) from None
    own = {"catalog_uri": SecretStr(""), "warehouse": ""} if settings.self_contained else {}
    return settings.model_copy(update={"home": home, **own})


def _refuse_misspelt_variables() -> None:
    for name in os.environ:
        setting = name.removeprefix("WIKIEDITS_")
        is_login = setting.endswith(("_USERNAME", "_PASSWORD"))
        if setting != name and not is_login and setting.lower() not in Settings.model_fields:
            raise UserError(f"{name} is no setting. {_did_you_mean(setting)}")


def _did_you_mean(name: str) -> str:
    (nearest,) = get_close_matches(name.lower(), Settings.model_fields, n=1, cutoff=0)
    return f"The nearest is {nearest}."


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None
    for name in values:
        if name.lower() in _ONLY_VARIABLES:
            raise UserError(f"{path}: only the variable WIKIEDITS_{name.upper()} can set {name}.")
        if name.lower() not in Settings.model_fields:
            raise UserError(f"{path}: no setting is called {name}. {_did_you_mean(name)}")
    return {name.lower(): value for name, value in values.items()}
