"""Commands that take a whole site out and in."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.commands.terminal import check_writable, rewrite_line
from twin.errors import InputError


def export(
    site: Annotated[str, Argument(help="A site file or a database URL. It may be being served.")],
    file: Annotated[Path, Argument(help="The zip to write.")],
    secrets: Annotated[
        bool, Option("--secrets", help="Include the broker's password, the webhook and the tokens' hashes.")
    ] = False,
) -> None:
    """Write a whole site to one file, as it is at one moment. For a backup, add --secrets.

    Example: floortwin export plant.floortwin plant.zip
    """
    import zipfile

    from twin.store.database import Database
    from twin.store.site_file import write_site

    check_writable(file)
    if file.exists() and file.stat().st_size and not zipfile.is_zipfile(file):
        raise InputError(f"{file} exists, and is no earlier export. Name another file.")
    with Database(site, read_only=True) as database:
        try:
            manifest = write_site(database, file, time.time(), secrets)
        except OSError as error:
            raise InputError(f"{file} cannot be written: {error.strerror}.") from None
    print(
        f"Wrote {sum(manifest.rows.values()):,} rows to {file}, {'with' if secrets else 'without'} secrets."
    )


def import_site(
    file: Annotated[Path, Argument(help="Made by `floortwin export`, or on the Site page.")],
    site: Annotated[str, Argument(help="A site file, made if missing, or a database URL.")],
) -> None:
    """Replace all that a site holds by an export. What it held is kept as a backup.

    Example: floortwin import plant.zip plant.floortwin
    """
    from twin.site.handover import import_into, import_words
    from twin.site.transfer import UNPACKED, check_site
    from twin.store.database import Database
    from twin.store.scratch import scratch_folder

    with scratch_folder() as folder:
        check_site(file, folder / UNPACKED, str(file), lambda _, doing: rewrite_line(doing))
        rewrite_line()
        with Database(folder / UNPACKED) as unpacked, Database(site) as database:
            backup, words = import_into(database, unpacked, time.time()), import_words(database)
    if backup:
        print(f"What the site held is in {backup}.", file=sys.stderr)
    print(f"Imported {file}. {words}")
