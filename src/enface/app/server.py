"""Serve the page to this computer alone, from a private folder that goes with the server."""

import os
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response

from enface.errors import OutputError
from enface.frontalizer import Frontalizer

HOST = "127.0.0.1"
KEPT_SECONDS = 900
_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


async def _with_policy(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Has the browser refuse anything from another host."""
    response = await respond(request)
    response.headers["Content-Security-Policy"] = _POLICY
    return response


@contextmanager
def serving(
    frontalizer: Frontalizer, port: int | None, megabytes: int, kept_seconds: int = KEPT_SECONDS
) -> Iterator[str]:
    """The page's address. `megabytes` limits each uploaded file."""
    with tempfile.TemporaryDirectory(prefix="enface-") as name:
        folder = Path(name).resolve()
        # Gradio's own variables could share the page, or its files, with other machines.
        for variable in [key for key in os.environ if key.startswith("GRADIO_")]:
            del os.environ[variable]
        os.environ.update(GRADIO_TEMP_DIR=str(folder), GRADIO_ANALYTICS_ENABLED="False")
        import gradio

        from enface.app.page import page

        blocks = page(frontalizer, folder, kept_seconds)
        guards = [
            Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
            Middleware(BaseHTTPMiddleware, dispatch=_with_policy),
        ]
        try:
            _, address, _ = blocks.launch(
                server_name=HOST,
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                max_file_size=megabytes * 10**6,
                footer_links=[],
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                theme=gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
                app_kwargs={"middleware": guards},
            )
        except OSError as error:
            raise OutputError(f"port {port or 7860} is in use; give another with --port") from error
        try:
            yield address
        finally:
            blocks.close(verbose=False)
