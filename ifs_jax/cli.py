"""The `ifs-jax` command: flags in, one call out."""

import gc
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from ifs_jax.errors import InputError, complain
from ifs_jax.flags import parse


def program() -> int:
    # Imports and compilers make millions of objects that last, and Python would keep searching them for garbage.
    gc.set_threshold(200_000)
    # Output that is piped on Windows cannot hold every letter of a name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    # Imported late, so that --help and mistakes in flags answer at once.
    from ifs_jax.backend import set_up_program

    logging.basicConfig(format="%(message)s")
    logging.getLogger("ifs_jax").setLevel(logging.INFO)
    set_up_program()
    try:
        return importlib.import_module(f"ifs_jax.commands.{options.command}").run(options)
    except InputError as error:
        complain(error)
        return 1
    except MemoryError:
        complain(InputError("there is not enough memory; try a smaller size"))
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
