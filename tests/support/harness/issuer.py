"""An OpenID Connect issuer on loopback. Its tokens are put together here, with no JOSE library."""

import base64
import json
import secrets
import ssl
import threading
import time
from collections.abc import Callable
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


@cache
def key_named(name: str) -> Key:
    """A name that starts with "ec" gives P-256 or P-521, one with "weak" RSA-1024, and any other RSA-2048."""
    if name.startswith("ec"):
        return ec.generate_private_key(ec.SECP521R1() if name == "ec521" else ec.SECP256R1())
    return rsa.generate_private_key(65537, 1024 if name.startswith("weak") else 2048)


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def jwk(name: str) -> dict[str, str]:
    key = key_named(name)
    if isinstance(key, rsa.RSAPrivateKey):
        modulus = key.public_key().public_numbers().n.to_bytes(key.key_size // 8)
        return {"kid": name, "kty": "RSA", "use": "sig", "n": base64url(modulus), "e": "AQAB"}
    point = key.public_key().public_numbers()
    x, y = (base64url(value.to_bytes((key.key_size + 7) // 8)) for value in (point.x, point.y))
    return {"kid": name, "kty": "EC", "crv": f"P-{key.key_size}", "x": x, "y": y}


def signature(name: str, data: bytes) -> bytes:
    key = key_named(name)
    if isinstance(key, rsa.RSAPrivateKey):
        return key.sign(data, padding.PKCS1v15(), hashes.SHA256())
    der = key.sign(data, ec.ECDSA(hashes.SHA512() if name == "ec521" else hashes.SHA256()))
    return b"".join(half.to_bytes((key.key_size + 7) // 8) for half in decode_dss_signature(der))


class Issuer:
    """Serves a discovery document, the public halves of `keys`, and GitHub's endpoint for a job's token."""

    def __init__(self, tls: tuple[Path, Path] | None = None) -> None:
        self.keys = ["first"]
        self.up = True
        self.requests: list[str] = []
        self._jobs: dict[str, dict[str, Any]] = {}
        self.busy_once: set[str] = set()  # Paths whose next answer is a 503.
        self.redirects: dict[str, str] = {}
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                document = issuer._answer(self.path, self.headers.get("Authorization", ""))
                if (path := urlsplit(self.path).path) in issuer.busy_once:
                    issuer.busy_once.remove(path)
                    self.send_response(503)
                elif path in issuer.redirects:
                    self.send_response(302)
                    self.send_header("Location", issuer.redirects[path])
                else:
                    self.send_response(200 if document else 500)
                self.end_headers()
                self.wfile.write(json.dumps(document).encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        self.discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()

    def jwks(self) -> dict[str, Any]:
        return {"keys": [jwk(name) for name in self.keys]}

    def token(
        self,
        *,
        key: str | None = None,
        header: dict[str, Any] | None = None,
        sign: Callable[[bytes], bytes] | None = None,
        **claims: Any,
    ) -> str:
        """A good token, but for the arguments. A claim that is None is left out."""
        name, now = key or self.keys[-1], int(time.time())
        protected = {"alg": "ES256" if name.startswith("ec") else "RS256", "typ": "JWT", "kid": name} | (header or {})
        usual = {"iss": self.url, "aud": "hbsign", "iat": now, "nbf": now, "exp": now + 3600, "repository_id": "7"}
        payload = {claim: value for claim, value in (usual | claims).items() if value is not None}
        signed = ".".join(base64url(json.dumps(part).encode()) for part in (protected, payload))
        return f"{signed}.{base64url(sign(signed.encode()) if sign else signature(name, signed.encode()))}"

    def github_job(self, **claims: Any) -> dict[str, str]:
        """The variables of a job that may ask for tokens with these claims."""
        secret = secrets.token_hex()
        self._jobs[f"Bearer {secret}"] = claims
        return {"ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/token?v=2", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": secret}

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, target: str, authorization: str) -> dict[str, Any] | None:
        url = urlsplit(target)
        self.requests.append(url.path)
        if not self.up:
            return None
        if url.path == "/token" and authorization in self._jobs:
            return {"value": self.token(aud=parse_qs(url.query)["audience"][0], **self._jobs[authorization])}
        documents: dict[str, dict[str, Any]] = {
            "/.well-known/openid-configuration": self.discovery,
            "/keys": self.jwks(),
        }
        return documents.get(url.path)
