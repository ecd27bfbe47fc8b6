"""Downloads a file whose address and checksum are known."""

from __future__ import annotations

import base64
import hashlib
import http.client
import netrc
import os
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from .._model.interpreter import Interpreter
from . import installers
from .source import ATTEMPTS, FetchError, NotFound


@dataclass(frozen=True)
class Web:
    proxy: str | None = None
    cert: str | None = None
    timeout: float = 30

    def download(self, url: str, folder: str, algorithm: str, checksum: str, size: int | None = None) -> str:
        name = os.path.basename(unquote(urlsplit(url).path))

        def save(response: Any) -> None:
            digest = hashlib.new(algorithm)
            with open(f"{folder}/{name}", "wb") as file:
                while chunk := response.read(1 << 18):
                    file.write(chunk)
                    digest.update(chunk)
                    if size is not None and file.tell() > size:
                        raise FetchError(f"{name} is larger than its {size} bytes, so it was discarded")
            if getattr(response, "length", None):
                raise ConnectionResetError("the download broke off")
            if digest.hexdigest() != checksum.lower():
                raise FetchError(f"{name} does not match its {algorithm} checksum, so it was discarded")

        self.open(url, save)
        return f"{folder}/{name}"

    def open(self, url: str, use: Callable[[Any], None]) -> None:
        """Calls `use` with the response, and starts again after a failure that may pass."""
        for attempt in range(ATTEMPTS):
            time.sleep(attempt)
            try:
                with self._opener().open(_request(url), timeout=self.timeout) as response:
                    return use(response)
            except urllib.error.HTTPError as error:
                hint = "; check the login for it" if error.code in (401, 403) else ""
                failure = (NotFound if error.code == 404 else FetchError)(f"{url}: {error}{hint}")
                may_pass = error.code == 429 or error.code >= 500
            except (OSError, ValueError, http.client.HTTPException) as error:
                reason = getattr(error, "reason", error)
                if type(error) is OSError:  # The network's errors have subclasses; a full disk has none.
                    raise
                failure = (NotFound if url.startswith("file:") else FetchError)(f"can't read {url}: {reason}")
                may_pass = isinstance(reason, (ConnectionResetError, http.client.HTTPException))
            if not may_pass:
                break
        raise failure

    def _opener(self) -> urllib.request.OpenerDirector:
        context = ssl.create_default_context()
        if self.cert:
            context.load_verify_locations(**{"capath" if os.path.isdir(self.cert) else "cafile": self.cert})
        proxies = dict.fromkeys(("http", "https"), self.proxy) if self.proxy else None
        handlers = urllib.request.ProxyHandler(proxies), urllib.request.HTTPSHandler(context=context)
        return urllib.request.build_opener(*handlers, _Redirects)


def web_for(python: Interpreter, conda_settings: dict[str, Any]) -> Web:
    """conda's own settings for the network, or else pip's."""
    pip = installers.find_pip(python)
    settings = installers.pip_settings(pip) if pip else {}
    certs = (conda_settings.get("ssl_verify"), settings.get("cert"), os.environ.get("REQUESTS_CA_BUNDLE"))
    timeout = settings.get("timeout") or settings.get("default-timeout") or ""
    return Web(
        proxy=(conda_settings.get("proxy_servers") or {}).get("https") or settings.get("proxy"),
        cert=next((cert for cert in certs if isinstance(cert, str) and os.path.exists(cert)), None),
        timeout=float(timeout) if timeout.replace(".", "", 1).isdigit() else Web.timeout,
    )


def as_url(mirror: str) -> str:
    """A mirror may be named by its folder."""
    mirror = mirror.strip()
    return mirror.rstrip("/") if "://" in mirror else Path(mirror).expanduser().absolute().as_uri()


def with_login(url: str) -> str:
    """Adds the login that .netrc has for the host, unless the URL has one."""
    place = urlsplit(url)
    try:
        # Named outright, the file may have any mode, as it may for pip and uv.
        logins = netrc.netrc(os.environ.get("NETRC") or os.path.expanduser("~/.netrc"))
        entry = logins.authenticators(place.hostname or "")
    except (OSError, netrc.NetrcParseError):
        return url
    if place.username or not (entry and place.hostname):
        return url
    return place._replace(netloc=f"{quote(entry[0], '')}:{quote(entry[2] or '', '')}@{place.netloc}").geturl()


def _request(url: str) -> urllib.request.Request:
    place = urlsplit(with_login(url))
    request = urllib.request.Request(place._replace(netloc=place.netloc.rpartition("@")[2]).geturl())
    request.add_header("User-Agent", "cudafix")
    if place.username:
        login = base64.b64encode(unquote(f"{place.username}:{place.password or ''}").encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {login}")
    return request


class _Redirects(urllib.request.HTTPRedirectHandler):
    """Also follows a 308, which Python does only from 3.11, and keeps the login on the same server."""

    http_error_308 = urllib.request.HTTPRedirectHandler.http_error_302

    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        request = _request(newurl)
        if urlsplit(newurl)[:2] == urlsplit(req.full_url)[:2] and req.has_header("Authorization"):
            request.add_unredirected_header("Authorization", req.get_header("Authorization"))
        return request
