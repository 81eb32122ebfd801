"""Other makers' models: fetched from their Hugging Face repositories, and only when named."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from enface.errors import ModelError


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    megabytes: float
    """About."""
    sha256: str | None = None

    def fetch(self) -> Path:
        """The file, downloaded once into `model_folder`."""

        try:
            path = Path(
                _hub().hf_hub_download(self.repository, self.name, cache_dir=model_folder())
            )
        except Exception as error:  # Its errors include those of the HTTP client.
            raise ModelError(
                f"{self.name} cannot be fetched from huggingface.co/{self.repository}: {error}"
            ) from error
        if self.sha256 and digest_of(path) != self.sha256:
            raise ModelError(f"{path}: is not the file that {self.repository} published")
        return path


DINO = "facebook/dinov2-small"
DINO_FILES = HubFile(DINO, "config.json", 0), HubFile(DINO, "model.safetensors", 88)


def _hub() -> ModuleType:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub.constants

    return huggingface_hub


def model_folder() -> Path:
    """`ENFACE_MODELS`, or else Hugging Face's own cache."""
    return Path(os.environ.get("ENFACE_MODELS") or _hub().constants.HF_HUB_CACHE).expanduser()


def digest_of(path: Path) -> str:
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
