"""Find the networks' ONNX files, check them, and run them."""

import hashlib
from pathlib import Path
from typing import Any

import onnxruntime as ort
from numpy.typing import NDArray

from enface.errors import ModelError

FORMAT, FORMAT_KEY, KIND_KEY = "1", "enface.format", "enface.kind"
KINDS = ("detector", "geometry", "portrait")
SHIPPED = Path(__file__).parent / "weights"
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def _model_files(folder: Path | None) -> dict[str, Path]:
    """For each kind of network, the file in `folder` if it has one, else the shipped one."""
    files = {kind: SHIPPED / f"{kind}.onnx" for kind in KINDS}
    if folder is None:
        return files
    own = {
        kind: folder / path.name for kind, path in files.items() if (folder / path.name).is_file()
    }
    if not own:
        raise ModelError(
            f"{folder}: not a folder with any of {', '.join(f'{kind}.onnx' for kind in KINDS)}"
        )
    return files | own


class Network:
    """One exported network on ONNX Runtime. Safe to call from several threads."""

    def __init__(self, path: Path, kind: str, device: str = "cpu", threads: int = 0) -> None:
        if device not in _PROVIDERS:
            raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}")
        if _PROVIDERS[device] not in ort.get_available_providers():
            raise ModelError(
                f"device {device} needs the onnxruntime-gpu package in place of onnxruntime"
            )
        ort.disable_telemetry_events()
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            content = path.read_bytes()
            self._session = ort.InferenceSession(content, options, [_PROVIDERS[device]])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"{path}: cannot be loaded as an ONNX model: {error}") from error
        if _PROVIDERS[device] not in self._session.get_providers():
            raise ModelError(f"{path}: ONNX Runtime could not start on device {device}")
        notes = self._session.get_modelmeta().custom_metadata_map
        if notes.get(KIND_KEY) != kind:
            raise ModelError(f"{path}: not an enface {kind} network")
        if notes.get(FORMAT_KEY) != FORMAT:
            raise ModelError(
                f"{path}: model format {notes.get(FORMAT_KEY)}; this enface reads {FORMAT}"
            )
        self.digest = hashlib.sha256(content).hexdigest()

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, inputs))


def load_networks(
    folder: Path | None = None, device: str = "cpu", threads: int = 0
) -> dict[str, Network]:
    """Every kind of network, from `folder` or else the shipped one."""
    return {
        kind: Network(path, kind, device, threads) for kind, path in _model_files(folder).items()
    }
