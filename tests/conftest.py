"""`warehouse` runs a test on all three engines; `duck`, `postgres` and `snowflake` on one."""

import os
import signal
import uuid
from contextlib import nullcontext
from pathlib import Path

import duckdb
import pytest
from hypothesis import HealthCheck, settings

from tests.support import postgres_server
from tests.support.warehouse import Warehouse

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell's background job ignores SIGINT, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def unavailable(reason):
    """CI has everything, so there a skip would hide a gap."""
    (pytest.fail if os.environ.get("WAREHOUSE_APRIORI_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("WAREHOUSE_APRIORI_DATA")
    if not folder:
        unavailable("Set WAREHOUSE_APRIORI_DATA to the folder of public data sets.")
    return Path(folder)


@pytest.fixture
def duck():
    with duckdb.connect() as connection:
        yield Warehouse("duckdb", connection)


@pytest.fixture(scope="session")
def postgres_server_url():
    if url := os.environ.get("WAREHOUSE_APRIORI_POSTGRES"):
        yield url
        return
    binaries = postgres_server.find_binaries()
    if not binaries:
        unavailable("Install PostgreSQL 15 or later, or set WAREHOUSE_APRIORI_POSTGRES to a URL.")
    with postgres_server.temporary_cluster(binaries) as url:
        yield url


@pytest.fixture
def postgres(postgres_server_url):
    """Its `url` reaches the same schema from another connection."""
    import sqlalchemy

    schema = f"test_{uuid.uuid4().hex}"
    url = sqlalchemy.make_url(postgres_server_url).update_query_dict({"options": f"-csearch_path={schema}"})
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        warehouse = Warehouse("postgres", connection)
        warehouse.url = url.render_as_string(hide_password=False)
        warehouse.sql(f"CREATE SCHEMA {schema}")
        yield warehouse
        connection.rollback()
        warehouse.sql(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(scope="session")
def snowflake_settings():
    from tests.support.emulator import emulator

    if name := os.environ.get("WAREHOUSE_APRIORI_SNOWFLAKE"):
        yield {"connection_name": name}
        return
    with emulator() as connection_settings:
        yield connection_settings


@pytest.fixture
def snowflake_checks(request, snowflake_settings):
    """Checks each statement that the product sends. WAREHOUSE_APRIORI_SKIP_SQL_CHECKS=1 is for quick local runs."""
    from tests.support.snowflake_checks import checking

    cache = getattr(request.config, "cache", None)
    skipped = os.environ.get("WAREHOUSE_APRIORI_SKIP_SQL_CHECKS")
    with nullcontext() if skipped else checking(cache and cache.mkdir("snowflake_shapes")):
        yield


@pytest.fixture
def emulated(snowflake):
    """For a test that steers the emulator itself."""
    if os.environ.get("WAREHOUSE_APRIORI_SNOWFLAKE"):
        pytest.skip("This needs the emulator, not an account.")
    return snowflake


@pytest.fixture
def snowflake(snowflake_settings, snowflake_checks):
    from tests.support.emulator import open_session

    schema = f"TEST_{uuid.uuid4().hex.upper()}"
    with open_session(snowflake_settings) as session:
        warehouse = Warehouse("snowflake", session)
        warehouse.sql(f"CREATE SCHEMA {schema}")
        warehouse.sql(f"USE SCHEMA {schema}")
        yield warehouse
        warehouse.sql(f"DROP SCHEMA {schema}")


@pytest.fixture(params=["duck", "postgres", "snowflake"])
def warehouse(request):
    return request.getfixturevalue(request.param)
