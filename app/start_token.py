"""The token that a twin starts with, and that this user's commands reach it with."""

import os
import secrets

import platformdirs

TOKEN_VARIABLE = "FLOORTWIN_TOKEN"


def operator_token() -> str:
    """From the environment, or else the one made on this user's first run."""
    if token := os.environ.get(TOKEN_VARIABLE):
        return token
    path = platformdirs.user_config_path("floortwin", ensure_exists=True) / "token"
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(24))
    return path.read_text().strip()
