"""Builds hierarchies of certificates with the command."""

from dataclasses import dataclass

from harness.cli import Hbsign
from harness.process import Argument, run

CODE_SIGNING = ("--extension", "extendedKeyUsage=codeSigning")


@dataclass(frozen=True)
class Pki:
    """Each holder NAME has the certificate NAME.crt, whose subject is CN=NAME."""

    hbsign: Hbsign

    def root(self, name: str, *options: Argument, params: str = "5/4", subject: str | None = None) -> None:
        self.hbsign.keygen(name, params)
        self.hbsign("cert", "self-sign", "--key", name, "--subject", subject or name, *options)

    def issue(self, issuer: str, name: str, *options: Argument, params: str = "5/4") -> None:
        """Makes the key too, unless NAME.pub exists. With `params` "ec" it is a P-256 key in NAME.key.

        A leaf may sign code, unless `options` give it another extendedKeyUsage.
        """
        usage = () if "--ca" in options else CODE_SIGNING
        if params == "ec":
            self.openssl(f"genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out {name}.key")
            self.openssl(f"pkey -in {name}.key -pubout -out {name}.pub")
        elif not (self.hbsign.dir / f"{name}.pub").exists():
            self.hbsign.keygen(name, params)
        by = ("--key", issuer, "--issuer", f"{issuer}.crt")
        self.hbsign("cert", "issue", *by, "--subject-key", f"{name}.pub", "--subject", name, *usage, *options)

    def crl(self, issuer: str, output: str, *options: Argument) -> None:
        first = () if {"--previous", "--from-log"} & set(options) else ("--first",)
        self.hbsign("cert", "crl", "--key", issuer, "--issuer", f"{issuer}.crt", *first, *options, "-o", output)

    def join(self, output: str, *names: str) -> str:
        self.hbsign.write(output, b"".join(map(self.hbsign.read, names)))
        return output

    def openssl(self, words: str) -> None:
        """Without our provider."""
        run("openssl", *words.split(), cwd=self.hbsign.dir)
