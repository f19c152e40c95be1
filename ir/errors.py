"""The one kind of error that is shown to users in place of a traceback."""


class InputError(Exception):
    """Bad input or set-up. The message names the cause, with the file and line if there is one."""
