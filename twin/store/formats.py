"""A site's format is the last migration that its tables have had."""

import sqlalchemy as sql

from twin.errors import InputError

LATEST = "0006"


def format_of(connection: sql.Connection, name: str) -> str | None:
    """None for a database that is empty."""
    tables = sql.inspect(connection).get_table_names()
    if not tables:
        return None
    if "alembic_version" not in tables or "file_chunks" not in tables:
        raise InputError(f"{name} holds another program's data. Name a new site.")
    found = str(connection.scalar(sql.text("SELECT version_num FROM alembic_version")))
    if found > LATEST:
        raise too_new(name)
    return found


def migrate(connection: sql.Connection, to: str = LATEST) -> None:
    import alembic.command  # here, as it is slow to load and seldom needed
    import alembic.config

    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", "twin.store:migrations")
    alembic.command.upgrade(config, to)


def tables_of(connection: sql.Connection) -> list[sql.Table]:
    """As they are in the site's own format. One that names another comes after it."""
    found = sql.MetaData()
    found.reflect(connection, only=lambda table, _: table != "alembic_version")
    return found.sorted_tables


def too_new(name: str) -> InputError:
    return InputError(f"{name} was made by a newer Floortwin. Upgrade this one.")
