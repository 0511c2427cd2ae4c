"""The `esdup` command. It parses options, calls the library and prints; nothing here judges text."""

import gc
import os
import sys

import click

from esdup import EsdupError, UsageError, __version__
from esdup.cli import adding, attaching, checking, collections, serving, upkeep
from esdup.cli.console import FAILED, WRONG_USAGE, say
from esdup.cli.streams import prepare_streams

_INTERRUPTED = 130
_OBJECTS_PER_COLLECTION = 50_000


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Find where a Chinese or English text was seen before.

    \b
    esdup index library/
    esdup query draft.docx --html report.html

    Exit status: 0 done, 1 a match under --fail-on-match, 2 wrong usage, 3 a failure or records refused.
    """


for module in (adding, attaching, checking, collections, serving, upkeep):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            cli.add_command(command)


def main() -> None:
    """Run the command line. Status 1 always means a match, so every failure is given another status."""
    prepare_streams()
    # esdup manages its own threads, so a pool of BLAS threads would only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Few objects here form cycles, so the garbage collector is made to run rarely, and not at all at exit.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        status = cli.main(prog_name="esdup", standalone_mode=False)
        sys.stdout.flush()  # so that a full disk is a failure
    except click.ClickException as error:
        error.show()
        status = WRONG_USAGE
    except click.Abort:
        say("interrupted")
        status = _INTERRUPTED
    except BrokenPipeError:
        status = FAILED
    except (EsdupError, OSError) as error:
        say(f"error: {error}")
        status = WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except SystemExit as error:  # click exits with 1 when the reader of stdout has gone
        status = error.code and FAILED
    except BaseException:  # a panic in a Rust library is no Exception
        sys.excepthook(*sys.exc_info())
        status = FAILED
    gc.freeze()
    sys.exit(status)
