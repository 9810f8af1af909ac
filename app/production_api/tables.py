"""Routes for tables."""

from flask import Blueprint

from twin.production.production import Production


def add_routes(api: Blueprint, production: Production) -> None:
    pass
