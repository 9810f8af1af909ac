"""A twin that is stepped by hand, with its routes and a token for each role."""

from app.server import web_application
from layouts.site import SiteInfo
from tests.bench import RECEIVERS, Bench
from twin.access.acting import Role

MACS = {name: f"02:00:00:00:00:a{name[-1]}" for name in RECEIVERS}
SPOT = [8, 2]


class Plant:
    admin = "the-start-token"

    def __init__(self, database):
        self.bench = Bench(database, robots=[])
        self.twin = self.bench.twin
        self.application, self.feed = web_application(self.twin, SiteInfo("site"), self.admin)
        self.client = self.application.test_client()
        roles = Role.VIEWER, Role.DEVICE, Role.OPERATOR
        self.viewer, self.device, self.operator = (self.twin.tokens.make(role, role)[1] for role in roles)

    def call(self, token, path, method="GET", **options):
        return self.client.open(path, method=method, headers={"Authorization": f"Bearer {token}"}, **options)

    def post(self, path, content, method="POST"):
        return self.call(self.device, path, method, json=content)
