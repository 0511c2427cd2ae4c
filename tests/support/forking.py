"""A process that loads esdup once, and then forks a child for each command that it is sent.

Loading the libraries and the dictionaries takes most of a short command's time. Each child is still a
process of its own, which runs the real entry point with its own environment, folder and exit status.
"""

import gc
import json
import os
import signal
import sys


def load():
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import esdup.cli
    import esdup.engines.embedded
    import esdup.engines.server
    import esdup.indexing.adding

    for name in ("Index", "check_class", "dedupe", "query_report"):
        getattr(esdup, name)
    esdup.compare("市圖書館週末延長開放三小時 on Sundays", "市图书馆周未延长开放3小时 on Sundyas")
    gc.freeze()


def become(arguments, environment, folder, streams, seconds):
    """Turn this child into the command. It ends by raising SystemExit."""
    from esdup.cli import main

    for number, path in enumerate(streams):
        with open(path, "wb" if number else "rb") as file:  # noqa: PTH123
            os.dup2(file.fileno(), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["esdup", *arguments]
    signal.setitimer(signal.ITIMER_REAL, seconds)  # with no handler, it ends the process as SIGKILL would
    main()


def serve():
    """Each line of stdin has the arguments of `become` in JSON, and is answered with the exit status."""
    load()
    while line := sys.stdin.readline():
        if not (child := os.fork()):
            become(**json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
