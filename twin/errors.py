"""The one kind of failure that a user can mend."""


class InputError(Exception):
    """Bad input. The message names the file or field, the place, the cause and the way out.

    The command line prints it and exits with 2, the API replies 422, and pages show it as it is.
    """


class NotFound(InputError):
    """The thing that was named does not exist. The API replies 404."""


class Unavailable(InputError):
    """Nothing is wrong with the request, and it may succeed if it is sent again after `retry_s`."""

    retry_s = 5


class Busy(Unavailable):
    """More is asked than can be done. It is refused at once, and not queued."""

    retry_s = 1


class Forbidden(InputError):
    """The token's role does not allow it. The API replies 403."""
