"""A site's secrets: an export leaves them out unless asked, and an import never takes them away."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import sqlalchemy as sql

from twin.store import schema
from twin.store.whole import Row

BROKER = "broker"
WEBHOOK = "alarm_webhook"
CLIENT_ID = "mqtt_client_id"
"""Never exported: a broker drops one of two twins that give the same."""


def exported(table: sql.Table, rows: Iterable[Row], with_secrets: bool) -> Iterator[Row]:
    if table.name == schema.settings.name:
        for row in rows:
            if row["key"] == BROKER and row["value"] and not with_secrets:
                yield row | {"value": row["value"] | {"password": ""}}
            elif row["key"] != CLIENT_ID and (with_secrets or row["key"] != WEBHOOK):
                yield row
    elif with_secrets or table.name != schema.tokens.name:
        yield from rows


def kept_settings(imported: Mapping[str, Any], replaced: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the replaced site that fill the gaps in an import."""
    kept = {key: replaced[key] for key in (WEBHOOK, CLIENT_ID) if key in replaced and not imported.get(key)}
    new, old = imported.get(BROKER), replaced.get(BROKER)
    # A password is only ever sent to the broker that it was given for.
    if (
        new
        and old
        and not new["password"]
        and all(new[key] == old[key] for key in ("host", "port", "tls", "user"))
    ):
        kept[BROKER] = new | {"password": old["password"]}
    return kept
