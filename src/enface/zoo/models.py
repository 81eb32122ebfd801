"""Find the networks' ONNX files, check them, and run them."""

import hashlib
import os
import threading
import weakref
from pathlib import Path
from typing import Any

import onnxruntime as ort
from numpy.typing import NDArray

from enface.errors import NO_MEMORY, ModelError, is_out_of_memory
from enface.zoo.hub import digest_of

FORMAT, FORMAT_KEY, KIND_KEY = "1", "enface.format", "enface.kind"
LINEAGES_KEY, VIEWS_KEY, RECORD_KEY = "enface.lineages", "enface.views", "enface.record"
CUT_OUT_KEY = "enface.cut_out"
TRAINING_KEY, STEPS_KEY, PEOPLE_KEY = "enface.training", "enface.steps", "enface.people"
"""How a network was trained, as JSON; for how long; and the marks of the people that it saw."""
KINDS = (
    "detector",
    "geometry",
    "matte",
    "light",
    "eyes",
    "iris",
    "portrait",
    "outline",
    "retouch",
    "fusion",
    "likeness",
    "recogniser",
)
"""The shipped networks."""
QUANTISED, SOURCE_KEY = (
    ("detector", "geometry", "matte", "portrait", "outline", "retouch"),
    "enface.source",
)
"""Those that a CPU runs from an 8-bit copy, which notes the SHA-256 of its source."""
PAINTERS = ("pft-gan", "set-unet")
"""The papers' networks. Either takes the place of `portrait` and `fusion`."""
SHIPPED = Path(__file__).parent / "weights"
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# A forked process has none of a session's threads, and would wait for them for ever when it frees
# the session. So it keeps all that it inherits.
_OPEN: weakref.WeakSet[Any] = weakref.WeakSet()
_INHERITED: list[Any] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _INHERITED.extend(_OPEN))


def shipped_file(kind: str) -> Path:
    """The package's network of a kind, in full precision."""
    return SHIPPED / ("papers" * (kind in PAINTERS)) / f"{kind}.onnx"


def located(model: str | os.PathLike[str]) -> Path:
    """A model's file or folder. A paper's name is its shipped file, unless a run has that name."""
    path = Path(model)
    is_name = str(path) in PAINTERS and not any(path.glob("*.onnx"))
    return shipped_file(str(path)) if is_name else path


def shipped_digests() -> dict[str, str]:
    """The SHA-256 of each file of weights in the package."""
    paths = sorted(path for path in SHIPPED.iterdir() if path.suffix in (".onnx", ".npz"))
    return {path.name: digest_of(path) for path in paths}


class Session:
    """Any ONNX file on ONNX Runtime. Safe to call from several threads."""

    def __init__(self, path: Path, device: str = "cpu", threads: int = 0) -> None:
        if device not in _PROVIDERS:
            raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}")
        if _PROVIDERS[device] not in ort.get_available_providers():
            raise ModelError(
                f"device {device} needs the onnxruntime-gpu package in place of onnxruntime"
            )
        if device == "cuda":
            ort.preload_dlls()  # CUDA and cuDNN, where pip installed them.
        ort.disable_telemetry_events()
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            content = path.read_bytes()
            self._session = ort.InferenceSession(content, options, [_PROVIDERS[device]])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"{path}: cannot be loaded as an ONNX model: {error}") from error
        if _PROVIDERS[device] not in self._session.get_providers():
            raise ModelError(f"{path}: ONNX Runtime could not start on device {device}")
        _OPEN.add(self._session)
        self.path = path
        self.notes: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.inputs: dict[str, list[Any]] = {x.name: x.shape for x in self._session.get_inputs()}
        self.digest = hashlib.sha256(content).hexdigest()

    def __call__(self, *inputs: NDArray[Any], **named: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            return self._session.run(None, dict(zip(self.inputs, inputs, strict=False)) | named)
        except Exception as error:
            if is_out_of_memory(error):
                raise MemoryError(NO_MEMORY) from error
            raise ModelError(f"{self.path}: does not take this input: {error}") from error


class Network(Session):
    """A network that enface exported."""

    def __init__(
        self, path: Path, kinds: tuple[str, ...], device: str = "cpu", threads: int = 0
    ) -> None:
        super().__init__(path, device, threads)
        self.kind = self.notes.get(KIND_KEY, "")
        if self.kind not in kinds:
            raise ModelError(f"{path}: not an enface {' or '.join(kinds)} network")
        if self.notes.get(FORMAT_KEY) != FORMAT:
            raise ModelError(
                f"{path}: model format {self.notes.get(FORMAT_KEY)}; this enface reads {FORMAT}"
            )


class Models:
    """The networks of a run's folder or of one exported file, and else the shipped ones.

    Each is loaded when first asked for.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, device: str = "cpu", threads: int = 0
    ) -> None:
        self.device, self.threads = device, threads
        self.files = {kind: SHIPPED / f"{kind}.onnx" for kind in KINDS}
        if device == "cpu":
            self.files |= {kind: SHIPPED / f"{kind}.int8.onnx" for kind in QUANTISED}
        self._loaded: dict[str, Network] = {}
        self._lock = threading.Lock()
        own = {} if model is None else self._own_files(located(model))
        generators = [kind for kind in ("portrait", *PAINTERS) if kind in own]
        if len(generators) > 1:
            raise ModelError(f"{model}: holds {' and '.join(generators)}; name one's .onnx file")
        self.generator = generators[0] if generators else "portrait"
        self.files |= own
        self.own = [*own]
        """The kinds that are not the shipped ones."""

    def __getitem__(self, kind: str) -> Network:
        with self._lock:
            if kind not in self._loaded:
                self._loaded[kind] = Network(self.files[kind], (kind,), self.device, self.threads)
            return self._loaded[kind]

    def _own_files(self, model: Path) -> dict[str, Path]:
        if model.is_file():
            network = Network(model, KINDS + PAINTERS, self.device, self.threads)
            self._loaded[network.kind] = network
            return {network.kind: model}
        paths = {kind: model / f"{kind}.onnx" for kind in KINDS + PAINTERS}
        if own := {kind: path for kind, path in paths.items() if path.is_file()}:
            return own
        names = ", ".join(path.name for path in paths.values())
        raise ModelError(f"{model}: not a folder with any of {names}")
