"""Reads URLs under the user's settings, and verifies what it downloads."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import http.client
import netrc
import os
import re
import ssl
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

from .._records import Record, __version__
from .settings import FetchError, Settings

_ATTEMPTS = 3
_BAR_WIDTH = 20


class Download(Record):
    url: str
    name: str
    digest: tuple[str, str] | None  # The algorithm and the value, where the index gives them.
    size: int | None = None


class NotFound(FetchError):
    pass


class _Interrupted(FetchError):
    """A failure that another attempt may not meet."""


def without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@|(?<=/t/)[^/\s]+", "", text)


class Web:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # An index's links don't repeat the credentials in its URL.
        places = map(urllib.parse.urlsplit, (*settings.indexes, *settings.find_links, settings.channel))
        self._logins = {(p.scheme, p.netloc.rpartition("@")[2]): p for p in places if p.username}

    def text(self, url: str) -> tuple[str, str]:
        """The body, and the URL that it came from after redirects."""
        with self._open(url) as response:
            return self._read(response, url).decode(errors="replace"), response.geturl()

    def download(self, item: Download, folder: str) -> str:
        path = os.path.join(folder, os.path.basename(item.name))
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._download_once(item, path)
                break
            except _Interrupted:
                if attempt == _ATTEMPTS:
                    raise
        return path

    def _download_once(self, item: Download, path: str) -> None:
        digest, done = hashlib.new(item.digest[0] if item.digest else "sha256"), 0
        with self._open(item.url) as response, open(path, "wb") as file:
            size = int(response.headers.get("Content-Length") or item.size or 0)
            with contextlib.closing(_Progress(item.name, size)) as progress:
                while chunk := self._read(response, item.url, 1 << 18):
                    file.write(chunk)
                    digest.update(chunk)
                    done += len(chunk)
                    progress.show(done)
        if done < size:
            raise _Interrupted(f"the download of {item.name} broke off after {done} of {size} bytes")
        if item.digest and digest.hexdigest() != item.digest[1].lower():
            raise FetchError(f"{item.name} does not match its {item.digest[0]} checksum, so it was discarded")

    def _read(self, response: Any, url: str, *limit: int) -> bytes:
        try:
            return bytes(response.read(*limit))
        except (OSError, http.client.HTTPException) as error:
            raise _Interrupted(f"the download of {without_secrets(url)} broke off: {error}") from None

    @contextlib.contextmanager
    def _open(self, url: str) -> Iterator[Any]:
        place, shown = urllib.parse.urlsplit(url), without_secrets(url)
        host = place.netloc.rpartition("@")[2]
        try:
            request = urllib.request.Request(place._replace(netloc=host, fragment="").geturl())
            request.add_header("User-Agent", f"cudafix/{__version__}")
            login = self._login(place.scheme, host)
            if login:  # Not passed on to another host by a redirect.
                request.add_unredirected_header(
                    "Authorization", "Basic " + base64.b64encode(login.encode()).decode()
                )
            response = self._opener(place).open(request, timeout=self.settings.timeout)
        except urllib.error.HTTPError as error:
            kind = NotFound if error.code in (403, 404) else _Interrupted if error.code >= 500 else FetchError
            raise kind(f"{shown} answered {error.code} {error.reason}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            kind = NotFound if place.scheme == "file" else FetchError
            raise kind(f"can't reach {shown}: {getattr(error, 'reason', error)}") from None
        with response:
            yield response

    def _login(self, scheme: str, host: str) -> str | None:
        place = self._logins.get((scheme, host))
        if place:
            return urllib.parse.unquote(f"{place.username}:{place.password or ''}")
        try:
            entry = netrc.netrc(os.environ.get("NETRC")).authenticators(host.partition(":")[0])
        except (OSError, netrc.NetrcParseError):
            return None
        return f"{entry[0]}:{entry[2]}" if entry else None

    def _opener(self, place: urllib.parse.SplitResult) -> urllib.request.OpenerDirector:
        settings = self.settings
        handlers: list[urllib.request.BaseHandler] = []
        if settings.proxy:
            handlers.append(urllib.request.ProxyHandler({"http": settings.proxy, "https": settings.proxy}))
        if place.scheme != "file":
            context = ssl.create_default_context()
            if settings.cert:
                where = "capath" if os.path.isdir(settings.cert) else "cafile"
                try:
                    context.load_verify_locations(**{where: settings.cert})
                except OSError as error:
                    raise FetchError(f"the certificate file {settings.cert} can't be used: {error}") from None
            if settings.client_cert:
                context.load_cert_chain(settings.client_cert)
            if {place.hostname, f"{place.hostname}:{place.port}"} & set(settings.trusted_hosts):
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            handlers.append(urllib.request.HTTPSHandler(context=context))
        return urllib.request.build_opener(*handlers)


class _Progress:
    """A bar on a terminal, and one line a file in a log."""

    def __init__(self, name: str, size: int) -> None:
        self._label, self._size, self._shown_at = f"{name[:44]:44} {size / 1e6:6.1f} MB", size, 0.0
        self._is_terminal = sys.stderr.isatty()
        if not self._is_terminal:
            print(f"  {name} ({size / 1e6:.1f} MB)", file=sys.stderr, flush=True)

    def show(self, done: int) -> None:
        if self._is_terminal and (done >= self._size > 0 or time.monotonic() - self._shown_at > 0.1):
            self._shown_at = time.monotonic()
            filled = _BAR_WIDTH * done // max(self._size, done)
            print(f"\r  {self._label} {'#' * filled:-<{_BAR_WIDTH}}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._is_terminal:
            print(file=sys.stderr)
