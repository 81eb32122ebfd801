"""Other makers' models: fetched from their Hugging Face repositories, and only when named."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from enface.errors import ModelError


@dataclass(frozen=True)
class HubFile:
    """A file in a Hugging Face repository, pinned by its SHA-256."""

    repository: str
    name: str
    megabytes: float
    """About."""
    sha256: str

    def fetch(self) -> Path:
        """The file, downloaded once into `model_folder`, and checked."""
        try:
            path = Path(
                _hub().hf_hub_download(self.repository, self.name, cache_dir=model_folder())
            )
        except Exception as error:  # Its errors include those of the HTTP client.
            raise ModelError(
                f"{self.name} cannot be fetched from huggingface.co/{self.repository}: {error}"
            ) from error
        if digest_of(path) != self.sha256:
            raise ModelError(f"{path}: is not the file that {self.repository} published")
        return path


DINO = "facebook/dinov2-small"
DINO_FILES = (
    HubFile(
        DINO, "config.json", 0, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"
    ),
    HubFile(
        DINO,
        "model.safetensors",
        88,
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
)
RESNET_FILE = HubFile(
    "timm/resnet18.a1_in1k",
    "model.safetensors",
    47,
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
VIT_FILE = HubFile(
    "google/vit-base-patch16-224",
    "model.safetensors",
    346,
    "1cea07110a4a47edc51420b2dda6f3b8b58e7256e8f44b4ea6aa9696162ccb5d",
)


def _hub() -> ModuleType:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub.constants

    return huggingface_hub


def model_folder() -> Path:
    """`ENFACE_MODELS`, or else Hugging Face's own cache."""
    return Path(os.environ.get("ENFACE_MODELS") or _hub().constants.HF_HUB_CACHE).expanduser()


def digest_of(path: Path) -> str:
    """A file's SHA-256, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


def locate(spec: str, default: HubFile | Path | None, source: str) -> Path:
    """The file of `NAME:PATH`, or of a `NAME` that has a default."""
    name, _, path = spec.partition(":")
    if path:
        return Path(path).expanduser()
    if default is None:
        raise ModelError(f"{name} needs its file, as {name}:PATH. Its makers have it at {source}")
    return default.fetch() if isinstance(default, HubFile) else default
