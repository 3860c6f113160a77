import dagster as dg
import pytest

from tests.support.cluster import spark_settings, use
from tests.support.lake import open_test_lake


@pytest.fixture
def on_spark(monkeypatch):
    """Opens a lake with Spark as its engine. Settings are read at each run, so they lie in it."""
    settings = spark_settings()

    def on_spark(home, **more):
        home.mkdir(exist_ok=True)
        lines = [f"{name} = {value}" for name, value in {"engine": "'spark'", **more}.items()]
        (home / "wikiedits.toml").write_text("\n".join(lines))
        return open_test_lake(home, instance)

    use(monkeypatch, {name: value for name, value in settings.items() if name != "ENGINE"})
    with dg.DagsterInstance.ephemeral() as instance:
        yield on_spark
