"""Checks politebot-auth both ways against the http-message-signatures package.

usage: check.py BINARY, where BINARY is this folder's Rust program.
"""

import base64
import hashlib
import json
import subprocess
import sys
import unittest
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from http_message_signatures import HTTPMessageSigner, HTTPMessageVerifier
from http_message_signatures.algorithms import ED25519
from http_message_signatures.exceptions import InvalidSignature
from http_message_signatures.resolvers import MappingKeyResolver

URL = "https://shop.example:8443/a%20b?id=x+%C3%A4~&other=1"
OTHER_URL = URL.replace("shop.", "other.")
DIRECTORY_URL = "https://bot.example/.well-known/http-message-signatures-directory"
EVERYTHING = [
    "@method",
    "@target-uri",
    "@scheme",
    "@request-target",
    "@path",
    "@query",
    '"@query-param";name="id"',
    "user-agent",
    '"user-agent";bs',
]
EXTRAS: list[list[str]] = [[], EVERYTHING]
# Each form's Signature-Agent value, and how it is covered.
FORMS = {
    "string": ('"https://bot.example"', "signature-agent"),
    "dictionary": (f'sig1="{DIRECTORY_URL}"', '"signature-agent";key="sig1"'),
}


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


KEY = Ed25519PrivateKey.generate()
PEM = KEY.private_bytes(
    serialization.Encoding.PEM,
    serialization.PrivateFormat.PKCS8,
    serialization.NoEncryption(),
).decode()
X = base64url(KEY.public_key().public_bytes_raw())
KEYID = base64url(
    hashlib.sha256(f'{{"crv":"Ed25519","kty":"OKP","x":"{X}"}}'.encode()).digest()
)
KEYS = MappingKeyResolver(
    public_keys={KEYID: KEY.public_key()}, private_keys={KEYID: KEY}
)
SIGNER = HTTPMessageSigner(signature_algorithm=ED25519, key_resolver=KEYS)
VERIFIER = HTTPMessageVerifier(signature_algorithm=ED25519, key_resolver=KEYS)


@dataclass
class Request:
    url: str
    headers: dict[str, str] = field(
        default_factory=lambda: {"user-agent": "ExampleBot"}
    )
    method: str = "GET"


@dataclass
class Response:
    request: Request
    headers: dict[str, str]
    status_code: int = 200


def ours(action: str, request: Request, **more: object) -> dict[str, Any]:
    job = {"action": action, "pem": PEM, **vars(request), **more}
    answer: dict[str, Any] = json.loads(
        subprocess.check_output([sys.argv[1]], input=json.dumps(job), text=True)
    )
    return answer


class Interop(unittest.TestCase):
    def test_they_verify_ours(self) -> None:
        for form, extras in product(FORMS, EXTRAS):
            with self.subTest(form=form, extras=extras):
                headers = ours("sign", Request(URL), form=form, extras=extras)[
                    "headers"
                ]
                self.assertEqual(headers["signature-agent"], FORMS[form][0])
                [result] = VERIFIER.verify(
                    Request(URL, headers), expect_tag="web-bot-auth"
                )
                # The authority, the agent and the parameters are always covered.
                self.assertEqual(len(result.covered_components), 3 + len(extras))
                with self.assertRaises(InvalidSignature):
                    VERIFIER.verify(Request(OTHER_URL, headers))

    def test_we_verify_theirs(self) -> None:
        for (agent, component), extras in product(FORMS.values(), EXTRAS):
            with self.subTest(agent=agent, extras=extras):
                request = Request(URL)
                request.headers["signature-agent"] = agent
                SIGNER.sign(
                    request,
                    key_id=KEYID,
                    label="sig1",
                    tag="web-bot-auth",
                    expires=datetime.now(UTC) + timedelta(minutes=1),
                    covered_component_ids=["@authority", component, *extras],
                )
                outcome = ours("verify", request)["outcome"]
                self.assertEqual(outcome, f"verified: {DIRECTORY_URL}")
                outcome = ours("verify", Request(OTHER_URL, request.headers))["outcome"]
                self.assertIn("did not sign", outcome)

    def test_they_verify_our_directory(self) -> None:
        answer = ours("directory", Request(DIRECTORY_URL))
        [key] = json.loads(answer["body"])["keys"]
        self.assertEqual((key["kid"], key["x"]), (KEYID, X))
        digest = base64.b64encode(hashlib.sha256(answer["body"].encode()).digest())
        self.assertEqual(
            answer["headers"]["content-digest"], f"sha-256=:{digest.decode()}:"
        )
        VERIFIER.verify(Response(Request(DIRECTORY_URL), answer["headers"]))
        with self.assertRaises(InvalidSignature):
            VERIFIER.verify(Response(Request(OTHER_URL), answer["headers"]))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
