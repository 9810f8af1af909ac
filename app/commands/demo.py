"""The command that serves the simulated lab."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import platformdirs
from typer import Option

from app.commands.options import Host, NoBrowser, Port, takes_plan_options
from app.commands.serving import loading
from twin.plan.options import PlanOptions

if TYPE_CHECKING:
    from twin.store.database import Database

DEMO_ROADS_AFTER_S, DEMO_PRODUCTION_AFTER_S, DEMO_TRIAL_AFTER_S = 4.0, 4.0, 45.0
"""Counted from when the server answers. The first look at the demo gets the cores to itself."""


@takes_plan_options
@loading()
def demo(
    options: PlanOptions,
    plan: Annotated[Path | None, Option(metavar="FILE", help="Simulate on your own plan.")] = None,
    site: Annotated[str | None, Option(help="Keep the demo here, and not in your user data folder.")] = None,
    robots: Annotated[int | None, Option(help="By default as many as suit the plan's size.")] = None,
    sensing: Annotated[
        Literal["scanner", "radio"], Option(help="Radio and a range scanner, or radio alone.")
    ] = "scanner",
    no_production: Annotated[
        bool, Option("--no-production", help="Simulate no machines, so that the robots are all yours.")
    ] = False,
    host: Host = "127.0.0.1",
    port: Port = 8050,
    no_browser: NoBrowser = False,
) -> None:
    """Serve a simulated lab. Or fill your own plan with simulated people, robots and machines.

    Example: floortwin demo --plan hall.dxf
    """
    from twin.demo.first_start import compile_kernels, is_first_start
    from twin.jobs.children import Child

    with ExitStack() as stack:
        compiler = stack.enter_context(Child(compile_kernels)) if is_first_start() else None

        from app import server
        from app.web.server import HttpServer
        from layouts.site import SiteInfo
        from twin.demo.plant_job import stage_plant_roads_or_upload
        from twin.demo.production import plant
        from twin.demo.rehearsal import rehearse_tracking
        from twin.demo.simulation import STEP_S, Simulation
        from twin.demo.site import LAB, fill_demo_site
        from twin.loop import Repeater
        from twin.store.database import Database
        from twin.twin import Twin

        http = HttpServer(host, port)
        database = (
            stack.enter_context(Database(site)) if site else _open_demo_site(plan or LAB, options, stack)
        )
        if compiler:
            rehearse_tracking()  # first, which leaves the child time to finish the routes
        radio = fill_demo_site(database, plan or LAB, options, time.time(), sensing)
        twin = Twin(database)
        twin.roads.prepare_demo(stage_plant_roads_or_upload, DEMO_ROADS_AFTER_S, DEMO_TRIAL_AFTER_S)
        info = SiteInfo(plan.stem if plan else "Demo lab", sample_survey=radio.sample_survey)
        simulation = Simulation(twin, radio, None, robots, sensing, lambda: not compiler or compiler.ended)
        devices = [Repeater("simulation", simulation.step, STEP_S)]
        if not no_production:
            shop = plant.Plant(twin, database, len(simulation.world.robots), DEMO_PRODUCTION_AFTER_S)
            devices.append(Repeater("simulated production", shop.step, plant.STEP_S))
        server.serve(twin, info, http, not no_browser, devices)


def _open_demo_site(plan: Path, options: PlanOptions, stack: ExitStack) -> "Database":
    """Each plan's demo has a site of its own, so that its missions and uploads outlast a restart."""
    from twin.demo.site import demo_identity
    from twin.store.database import Database, SiteInUse
    from twin.store.scratch import scratch_folder

    name = f"demo-{demo_identity(plan, options)}.floortwin"
    try:
        return stack.enter_context(Database(platformdirs.user_data_path("floortwin") / name))
    except SiteInUse:
        print("This demo is running already, so the second one keeps nothing.", file=sys.stderr)
        return stack.enter_context(Database(stack.enter_context(scratch_folder()) / name))
