import sys


class Stop(Exception):
    """A fault that the user can mend. Its message names the cause and the remedy."""

    exit_code = 1


class WrongCall(Stop):
    """The command line or the recipe is wrong."""

    exit_code = 2


def notice(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
