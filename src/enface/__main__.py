"""The `enface` command, and `python -m enface`."""

import atexit
import gc
import signal


def main() -> None:
    # Collecting garbage among the imports, and again at exit, takes a fifth of one photo's time.
    gc.disable()
    atexit.register(gc.freeze)
    for name in ("SIGTERM", "SIGHUP"):  # As Ctrl-C, so that partial files and uploads are deleted.
        if (ending := getattr(signal, name, None)) and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    from enface.cli.main import app

    app(prog_name="enface")


if __name__ == "__main__":
    main()
