"""Where the command starts. Nothing is imported until Ctrl-C has been taken care of."""

import _signal  # type: ignore[import-not-found]  # `signal` itself takes a while to load
import gc
import sys


def run() -> None:
    # Raised inside an import, KeyboardInterrupt is printed, wrapped in another error or lost. So
    # while there is nothing to tidy up, Ctrl-C just ends the process.
    handler = _signal.getsignal(_signal.SIGINT)
    if handler is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    # Most calls end before they have made this many objects, so they collect no garbage.
    gc.set_threshold(200_000)
    from ruleout.cli.finding import OwnModules

    sys.meta_path.insert(0, OwnModules)
    from ruleout.cli import main

    main.run(loaded=lambda: _signal.signal(_signal.SIGINT, handler))


if __name__ == "__main__":
    run()
