"""Named tokens. The site holds only their hashes, so each is shown once."""

import hashlib
import hmac
import itertools
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from twin.access.acting import Role, acting, did, require
from twin.errors import InputError, NotFound, Unavailable
from twin.loop import Clock
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records

MAX_TOKENS = 500
MAX_NAME_LENGTH = 60
LAST_USE_STEP_S = 60
"""A token's last use is known to within this, so that a busy device causes few writes."""
START_TOKEN_NAME = "Start token"


class Token(Record):
    name: str
    role: Role
    digest: str
    made_s: float = 0.0
    used_s: float | None = None


def cookie_of(secret: str) -> str:
    """What a browser keeps. The secret cannot be had from it, nor it from the digest."""
    return hmac.new(secret.encode(), b"cookie", hashlib.sha256).hexdigest()


def digest_of(cookie: str) -> str:
    """Secrets are 192 random bits, so a slow hash would add nothing but a cost for each wrong guess."""
    return hashlib.sha256(cookie.encode()).hexdigest()


class Tokens:
    """Every method may be called from any thread. Checking a token takes no lock and no query."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._records, self._clock = Records(database, schema.tokens, Token), clock
        self._changing = threading.Lock()
        self._by_digest: Mapping[str, Token] = {token.digest: token for token in self._records.latest()}
        self._hang_ups: list[Callable[[Token], None]] = []
        self.revision = 0

    def listed(self) -> list[Token]:
        """Newest first."""
        require(Role.ADMIN)
        return sorted(self._by_digest.values(), key=lambda token: -token.id)

    def make(self, name: str, role: Role) -> tuple[Token, str]:
        """Gives the secret too, for the only time."""
        require(Role.ADMIN)
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"A token needs a name of 1 to {MAX_NAME_LENGTH} characters. The log shows it.")
        secret = secrets.token_hex(24)  # no letter that a scanner would lower-case or a double click miss
        token = Token(name=name, role=role, digest=digest_of(cookie_of(secret)), made_s=self._clock())
        with self._changing:
            names = [START_TOKEN_NAME, *(each.name for each in self._by_digest.values())]
            if name.casefold() in map(str.casefold, names):
                raise InputError(f"There is a token called {name} already. Choose another name.")
            if len(self._by_digest) >= MAX_TOKENS:
                raise InputError(f"A site has {MAX_TOKENS} tokens at most. Devices can share one.")
            token = self._records.add(token)
            self._by_digest = {**self._by_digest, token.digest: token}
            self.revision += 1
        did(f"made the {token.role} token {name}")
        return token, secret

    def free_name(self, stem: str) -> str:
        """Such as "Kiosk 2"."""
        taken = {token.name.casefold() for token in self._by_digest.values()}
        names = (f"{stem} {number}" for number in itertools.count(1))
        return next(name for name in names if name.casefold() not in taken)

    def revoke(self, token_id: int) -> Token:
        require(Role.ADMIN)
        with self._changing:
            token = next((each for each in self._by_digest.values() if each.id == token_id), None)
            if token is None:
                raise NotFound(f"There is no token {token_id}.")
            self._records.remove(token.id)
            self._by_digest = {key: each for key, each in self._by_digest.items() if key != token.digest}
            self.revision += 1
        for hang_up in self._hang_ups:
            hang_up(token)
        did(f"revoked the {token.role} token {token.name}")
        return token

    def when_revoked(self, hang_up: Callable[[Token], None]) -> None:
        self._hang_ups.append(hang_up)

    def is_revoked(self, token: Token) -> bool:
        return token.name != START_TOKEN_NAME and token.digest not in self._by_digest

    def use(self, digest: str) -> Token | None:
        token, now_s = self._by_digest.get(digest), self._clock()
        if token and (token.used_s is None or abs(now_s - token.used_s) >= LAST_USE_STEP_S):
            # A full disk must not shut anybody out.
            with self._changing, acting(None), suppress(Unavailable):
                if self._by_digest.get(digest) is token:
                    used = token.changed(used_s=now_s)
                    self._by_digest = {**self._by_digest, digest: used}
                    self._records.save(used)
        return token
