"""The routes of production, in a file for each of its parts."""

from flask import Blueprint

from app.api.inputs import Routes
from app.api.production import actions, forecasts, kpis, machines, schedules, tables, what_ifs
from twin.production.production import Production


def production_routes(production: Production) -> Blueprint:
    api = Routes("production")
    for part in (tables, machines, kpis, schedules, what_ifs, forecasts, actions):
        part.add_routes(api, production)
    return api
