"""Put runs' networks into the package, and refit all that depends on them.

python scripts/ship.py DATA [RUN ...]
"""

import shutil
import subprocess
import sys
from pathlib import Path

from enface.zoo.models import KINDS, PAINTERS, shipped_file

if __name__ == "__main__":
    data, *runs = sys.argv[1:]
    paths = [Path(run) / f"{kind}.onnx" for run in runs for kind in KINDS + PAINTERS]
    new = {path.stem: path for path in paths if path.exists()}
    if empty := set(map(Path, runs)) - {path.parent for path in new.values()}:
        sys.exit(f"{min(empty)}: adds none of the shipped networks")
    for path in new.values():
        shutil.copyfile(path, shipped_file(path.stem))
    for step in ("quantise", *["fit_evidence"] * ("recogniser" in new), "calibrate"):
        subprocess.run([sys.executable, Path(__file__).with_name(f"{step}.py"), data], check=True)
