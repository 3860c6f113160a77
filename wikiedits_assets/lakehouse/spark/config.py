"""Spark's configuration, from the lake's settings."""

import os
import shutil
from pathlib import Path

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.iceberg.catalogs import CATALOG_NAME, catalog_url, rest_options
from wikiedits_assets.lakehouse.storage import Storage

ICEBERG = "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0"
DRIVERS = {
    "sqlite": "org.xerial:sqlite-jdbc:3.54.1.0",
    "postgresql": "org.postgresql:postgresql:42.7.15",
}
S3 = (
    "org.apache.hadoop:hadoop-aws:3.4.2",
    "software.amazon.awssdk:bundle:2.29.52",
    "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.2.1",
)
ALL_PACKAGES = (ICEBERG, *DRIVERS.values(), *S3)


def launch_properties(settings: Settings) -> dict[str, str]:
    """These go on Java's command line, so they hold none of the lake's secrets."""
    quiet = Path(__file__).with_name("log4j2.properties").as_uri()
    return {
        "spark.app.name": "wikiedits",
        "spark.master": settings.spark_master,
        "spark.driver.memory": f"{max(1024, settings.memory_limit // 2**20)}m",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={quiet}",
        "spark.ui.enabled": "false",  # It has no login, and listens on every address.
        "spark.ui.showConsoleProgress": "false",
        "spark.executorEnv.PYTHONSAFEPATH": "1",  # A user's resources.py must not be imported.
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.timestampType": "TIMESTAMP_NTZ",
        "spark.sql.parquet.compression.codec": "zstd",
        "spark.sql.parquet.columnarReaderBatchSize": "256",  # A row may hold megabytes of text.
        "spark.sql.iceberg.vectorization.enabled": "false",
        **({"spark.driver.host": "127.0.0.1"} if settings.spark_master.startswith("local") else {}),
    }


def jar_properties(settings: Settings) -> dict[str, str]:
    """Refuses a machine that lacks Java or a jar."""
    if not shutil.which(
        str(Path(home, "bin", "java")) if (home := os.getenv("JAVA_HOME")) else "java"
    ):
        raise UserError(
            "WIKIEDITS_ENGINE is spark, but there is no Java. Install Java 17, or set JAVA_HOME."
        )
    driver = DRIVERS.get(catalog_url(settings).drivername)
    packages = [ICEBERG, *([driver] if driver else []), *(S3 if Storage(settings).is_s3 else ())]
    if not (folder := settings.spark_jars):
        return {"spark.jars.packages": ",".join(packages)}
    jars = {
        package: folder.absolute() / f"{'-'.join(package.split(':')[1:])}.jar"
        for package in packages
    }
    for package, jar in jars.items():
        if not jar.is_file():
            raise UserError(
                f"WIKIEDITS_SPARK_JARS lacks {jar.name}. Fetch it with: "
                f"mvn dependency:copy -Dartifact={package} -DoutputDirectory={folder}"
            )
    class_path = os.pathsep.join(map(str, jars.values()))
    return {"spark.driver.extraClassPath": class_path, "spark.executor.extraClassPath": class_path}


def session_properties(settings: Settings) -> dict[str, str]:
    """The catalog and the warehouse. These are set once Spark runs, so `ps` never shows them."""
    url, storage = catalog_url(settings), Storage(settings)
    catalog = {
        "warehouse": storage.warehouse,
        "io-impl": "org.apache.iceberg.hadoop.HadoopFileIO",
        "cache-enabled": "false",  # The other engine commits too.
    }
    if url.drivername.startswith("http"):
        catalog |= {"type": "rest", **rest_options(settings)}
    elif url.drivername == "sqlite":
        catalog |= {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{url.database}",
            "jdbc.busy_timeout": "60000",
        }
    else:
        login = {"user": url.username, "password": url.password, **url.query}
        catalog |= {
            "type": "jdbc",
            "uri": f"jdbc:postgresql://{url.host}:{url.port or 5432}/{url.database}",
        }
        catalog |= {f"jdbc.{name}": str(value) for name, value in login.items() if value}
    s3 = {
        "fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
        "fs.s3a.endpoint": str(settings.s3_endpoint or ""),
        "fs.s3a.endpoint.region": settings.s3_region,
        "fs.s3a.path.style.access": "true" if settings.s3_endpoint else "",
        "fs.s3a.access.key": settings.s3_access_key_id.get_secret_value(),
        "fs.s3a.secret.key": settings.s3_secret_access_key.get_secret_value(),
    }
    prefix = f"spark.sql.catalog.{CATALOG_NAME}"
    return {
        prefix: "org.apache.iceberg.spark.SparkCatalog",
        **{f"{prefix}.{name}": value for name, value in catalog.items()},
        **{name: value for name, value in s3.items() if value and storage.is_s3},
    }


if __name__ == "__main__":
    print(*ALL_PACKAGES)
