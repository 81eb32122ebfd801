"""The `enface` command, and `python -m enface`."""

import atexit
import gc


def main() -> None:
    # Collecting garbage among the imports, and again at exit, takes a fifth of one photo's time.
    gc.disable()
    atexit.register(gc.freeze)
    from enface.cli.main import app

    app(prog_name="enface")


if __name__ == "__main__":
    main()
