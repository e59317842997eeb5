"""Altering a bundle, with or without a key to sign it again."""

import hashlib
import json
import zipfile

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from biorig.lab.reports.verify import verify_bundle
from biorig.report.evidence import signing
from tests.report.helpers import members_of


class Forgery:
    def __init__(self, files, folder):
        self.files, self.path = files, folder / "evidence.zip"
        self.members = members_of(files["evidence.zip"])
        self.lines = self.members["journal.jsonl"].splitlines(keepends=True)

    def audit(self, lines=None, key=None, **changed):
        members = self.members | {name.replace("_", "."): data for name, data in changed.items()}
        if lines is not None:
            members["journal.jsonl"] = b"".join(lines)
        with zipfile.ZipFile(self.path, "w") as archive:
            for name, data in members.items():
                if data is not None:
                    archive.writestr(name, data)
        return verify_bundle(self.path, key)

    def signed_anew(self, lines, **manifest):
        """As a forger with a key of their own would."""
        key, marks = Ed25519PrivateKey.generate(), {len(lines): json.loads(lines[-1])["hash"]}
        stated = json.loads(self.members["manifest.json"]) | {"marks": marks} | manifest
        text = json.dumps(stated).encode()
        pem = signing.as_pem(key.public_key())
        return {"manifest_json": text, "manifest_sig": key.sign(text), "signer_pem": pem}


def hashed_anew(lines):
    """By the documented format alone."""
    previous, chain = bytes(32), []
    for seq, line in enumerate(lines, 1):
        body = line.partition(b'"body":')[2].rstrip()[:-1]
        previous = hashlib.sha256(previous + body).digest()
        chain.append(b'{"seq":%d,"hash":"%s","body":%s}\n' % (seq, previous.hex().encode(), body))
    return chain
