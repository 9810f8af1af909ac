"""The Site page: the whole site out and in, and parts of it for other programs."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dash import Dash, dcc, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, clicked_row, icon, live_part, notice, panel, row_button, row_clicks
from layouts.site import SiteInfo
from layouts.uploads import add_cancel_callback, job_row, upload_zone
from twin.access.acting import Role, may
from twin.jobs.jobs import JobState
from twin.site.transfer import KIND, Checked, Transfer
from twin.store.replacing import BACKUPS_KEPT
from twin.twin import Twin
from twin.wording import counted

COUNTED = {
    "plans": "plan",
    "models": "model",
    "stations": "station",
    "zones": "zone",
    "assets": "asset",
    "missions": "mission",
    "files": "uploaded file",
}


def layout(twin: Twin, site: SiteInfo) -> Component:
    whole: list[Component] = [panel("The whole site", notice("Only an admin can export or import a site."))]
    if may(Role.ADMIN):
        whole = [_export_panel(), _import_panel(twin.transfer)]
    return html.Div([_parts_panel(twin), html.Div(whole, className="cards")], className="sheet site-file")


def _download(words: str, address: str, style: str = "btn-quiet") -> Component:
    """With no `download` attribute, which would hide the reason for a refusal."""
    return html.A([icon("download"), words], href=address, className=f"btn {style}")


def _parts_panel(twin: Twin) -> Component:
    files: list[tuple[str, str, str, Any]] = [
        (
            "Plan",
            "GeoJSON",
            "plan.geojson",
            "Layers, zones, stations, machines and access points by floor, in local metres.",
        ),
        (
            "Positions",
            "CSV",
            "positions.csv",
            ["Where each asset was. ", dcc.Link("Choose a period", href="./history"), "."],
        ),
        (
            "KPIs",
            "CSV",
            "kpis.csv",
            ["Of each machine. ", dcc.Link("Choose a period", href="./production/kpis"), "."],
        ),
    ]
    if not twin.production.archive.span_s():
        files[-1] = ("KPIs", "", "", "No machine has reported yet.")
    rows = [
        html.Li(
            [
                html.Div([html.Strong(name), html.Small(words)]),
                _download(kind, f"./api/v1/{file}", "btn-sm btn-quiet") if file else None,
            ]
        )
        for name, kind, file, words in files
    ]
    return panel("For other programs", html.Ul(rows, className="rows ruled"))


def _export_panel() -> Component:
    buttons = [
        _download("Export the site", "./api/v1/site.zip", "btn-primary"),
        _download("Export with secrets", "./api/v1/site.zip?secrets=true"),
    ]
    return panel(
        "Export",
        html.P(
            "One file with all that the site holds at this moment, people's names and history included. The "
            "broker's password, the webhook and the tokens are left out, unless you export with secrets.",
            className="hint",
        ),
        html.Div(buttons, className="buttons"),
    )


def _import_panel(transfer: Transfer) -> Component:
    if not transfer.replaceable:
        return panel("Import", notice("The demo keeps its site. To import one, run: floortwin serve SITE"))
    return panel(
        "Import",
        html.P("The file is checked first, and nothing changes until you confirm.", className="hint"),
        upload_zone(KIND, "an exported site", []),
        live_part("site-import", role="status", className="cards"),
    )


def _offer(checked: Checked) -> list[Component]:
    manifest = checked.manifest
    counts = [(manifest.rows.get(table, 0), word) for table, word in COUNTED.items()]
    holds = ", ".join(counted(count, word) for count, word in counts if count) or "no plan or model"
    when = datetime.fromtimestamp(manifest.exported_s, UTC).strftime("%Y-%m-%d %H:%M UTC")
    buttons = [
        row_button(
            "Replace this site", "site-decide", 1, f"Replace this site by {checked.name}", primary=True
        ),
        row_button("Discard", "site-decide", 0, f"Discard {checked.name}"),
    ]
    return [
        notice(f"{checked.name} is whole. It was exported {when}, and holds {holds}.", "good"),
        html.P(
            "It replaces all that is here, which is kept as a backup. Your tokens go on working. The twin is "
            "away for a few seconds, and comes back with all robots held.",
            className="hint",
        ),
        html.Div(buttons, className="buttons"),
    ]


def _handover(names: list[str]) -> list[Component]:
    words = (
        f"The imported site commanded {', '.join(names)}. They are out of use here, as two twins must "
        "not command one robot. Take them over once the original has stopped."
    )
    buttons = [
        row_button("Take them over", "site-robots", 1, "Take them over"),
        row_button("Leave them", "site-robots", 0, "Leave them out of use"),
    ]
    return [notice(words, "warning"), html.Div(buttons, className="buttons")]


def _backup_row(path: Path) -> Component:
    size = html.Small(f"{path.stat().st_size / 2**20:,.1f} MB, with secrets", title=str(path))
    link = _download("Download", f"./api/v1/site/backups/{path.name}", "btn-sm btn-quiet")
    return html.Li([html.Div([html.Strong(path.name), size]), link])


def import_parts(twin: Twin) -> list[Any]:
    transfer, parts = twin.transfer, list[Any]()
    if transfer.confirmed:
        return [notice("Importing. This page comes back by itself.")]
    if transfer.last_import:
        parts = [notice(transfer.last_import.words, "good" if transfer.last_import.imported_s else "danger")]
    if transfer.checked:
        parts = _offer(transfer.checked)
    elif transfer.job_id and (job := twin.jobs.get(transfer.job_id)).state != JobState.DONE:
        parts = [job_row(job)]
    if names := transfer.waiting_robots():
        parts += _handover(names)
    if backups := transfer.backups():
        words = f"The site before each of the last {BACKUPS_KEPT} imports. Import one to go back to it."
        parts += [
            html.P(words, className="hint"),
            html.Ul(list(map(_backup_row, backups)), className="rows ruled"),
        ]
    return parts


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_live_part(app, "site-import", lambda: import_parts(twin))
    add_cancel_callback(app, twin, KIND)

    @app.callback(row_clicks("site-decide"))
    def decide(_: Any) -> None:
        if clicked_row():
            twin.transfer.confirm(twin.snapshot.fleet)
        else:
            twin.transfer.discard()

    @app.callback(row_clicks("site-robots"))
    def decide_on_robots(_: Any) -> None:
        if clicked_row():
            twin.transfer.take_over_robots(twin.connections, twin.snapshot.fleet)
        else:
            twin.transfer.leave_robots()
