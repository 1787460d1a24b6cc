"""Plays the part of GitHub Actions and GitLab CI for the recipes in docs/ci.

The shell steps run as written, each job in an empty directory with an empty home. Checkout and
artifacts are file copies, `gh` is a stand-in, and the package registry and the issuer of tokens are
servers on loopback.
"""

import os
import re
import shutil
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import yaml

from harness import ROOT
from harness.issuer import Issuer
from harness.process import run

Job = dict[str, Any]


class Pipeline(ABC):
    """A recipe for the project in `repository`. What it releases lands in `published`."""

    name: str

    def __init__(self, root: Path, repository: Path) -> None:
        self.recipe = yaml.safe_load((ROOT / "docs/ci" / f"{self.name}.yml").read_text())
        self.root, self.repository = root, repository
        self.tag = "v1.2.3"
        self.variables: dict[str, str] = {}  # Of the whole project.
        self.issuer: Issuer | None = None
        self.tools, self.artifacts, self.published = root / "bin", root / "artifacts", root / "published"
        for folder in (self.tools, self.artifacts, self.published):
            folder.mkdir(parents=True)
        self.log = ""

    def stand_in(self, name: str, script: str) -> None:
        (self.tools / name).write_text(f"#!/bin/bash\nset -e\n{script}\n")
        (self.tools / name).chmod(0o755)

    def run(self, *only: str) -> tuple[str, int] | None:
        """Runs the named jobs, or else all. Gives the name and exit code of the first that fails."""
        for name, job in self._jobs():
            if only and name not in only:
                continue
            with tempfile.TemporaryDirectory(dir=self.root) as runner:
                for folder in ("work", "home", "tmp"):
                    Path(runner, folder).mkdir()
                code = self._run_job(job, Path(runner, "work"))
                assert not any(Path(runner, "home").iterdir()), f"{name} keeps something on the runner"
            if code:
                return name, code
        return None

    def _shell(self, script: str, work: Path, variables: Mapping[str, str]) -> int:
        added = work.parent / "path"
        path = [*(added.read_text().split() if added.exists() else []), str(self.tools), os.environ["PATH"]]
        env = {"PATH": ":".join(path), "HOME": str(work.parent / "home"), "TMPDIR": str(work.parent / "tmp")}
        env |= variables
        result = run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script, cwd=work, env=env, code=None)
        self.log += result.stdout + result.stderr
        return result.code

    @abstractmethod
    def _jobs(self) -> Iterator[tuple[str, Job]]: ...

    @abstractmethod
    def _run_job(self, job: Job, work: Path) -> int: ...


class GitHubActions(Pipeline):
    name = "github-actions"

    def _jobs(self) -> Iterator[tuple[str, Job]]:
        self.stand_in("gh", f'[[ "$1 $2 $3" == "release create {self.tag}" && $GH_TOKEN ]]; cp "${{!#}}" "$PUBLISHED"')
        previous = None
        for name, job in self.recipe["jobs"].items():
            assert job.get("needs") == previous, f"{name} does not wait for {previous}"
            previous = name
            yield name, job

    def _run_job(self, job: Job, work: Path) -> int:
        context = {"github.token": "token"} | {f"vars.{name}": value for name, value in self.variables.items()}
        given = {"GITHUB_REF_NAME": self.tag, "GITHUB_REPOSITORY": "example/firmware", "PUBLISHED": str(self.published)}
        given |= {"RUNNER_TEMP": str(work.parent / "tmp"), "GITHUB_PATH": str(work.parent / "path")}
        if self.issuer and job.get("permissions", {}).get("id-token") == "write":
            claims = {"repository_id": "7", "ref": f"refs/tags/{self.tag}", "environment": job.get("environment")}
            given |= self.issuer.github_job(**claims)
        for step in job["steps"]:
            if "uses" in step:
                self._action(step["uses"].partition("@")[0], step.get("with", {}), work)
                continue
            declared = self.recipe.get("env", {}) | step.get("env", {})
            env = {
                name: re.sub(r"\$\{\{ (.*) }}", lambda found: context[found[1]], value)
                for name, value in declared.items()
            }
            if code := self._shell(step["run"], work, given | env):
                return code
        return 0

    def _action(self, action: str, inputs: dict[str, str], work: Path) -> None:
        if action == "actions/checkout":
            shutil.copytree(self.repository, work, dirs_exist_ok=True)
        elif action == "actions/upload-artifact":
            (self.artifacts / inputs["name"]).mkdir(exist_ok=True)
            shutil.copy(work / inputs["path"], self.artifacts / inputs["name"])
        else:
            assert action == "actions/download-artifact"
            shutil.copytree(self.artifacts / inputs["name"], work, dirs_exist_ok=True)


class GitLabCi(Pipeline):
    name = "gitlab-ci"

    def _jobs(self) -> Iterator[tuple[str, Job]]:
        for stage in self.recipe["stages"]:
            assert self.recipe[stage]["stage"] == stage
            yield stage, self.recipe[stage]

    def _run_job(self, job: Job, work: Path) -> int:
        assert "cache" not in job and "cache" not in self.recipe
        for source in (self.repository, self.artifacts):
            shutil.copytree(source, work, dirs_exist_ok=True)
        with self._package_registry() as url:
            variables = {"CI_COMMIT_TAG": self.tag, "CI_JOB_TOKEN": "token", "CI_PROJECT_ID": "7", "CI_API_V4_URL": url}
            variables |= self.recipe["variables"] | self.variables
            claims: dict[str, Any] = {"project_id": "7", "ref": self.tag, "ref_type": "tag", "ref_protected": "true"}
            for name, wanted in job.get("id_tokens", {}).items():
                assert self.issuer
                variables[name] = self.issuer.token(aud=wanted["aud"], environment=job.get("environment"), **claims)
            if code := self._shell("\n".join(job.get("before_script", []) + job["script"]), work, variables):
                return code
        for path in job.get("artifacts", {}).get("paths", []):
            shutil.copy(work / path, self.artifacts)
        return 0

    @contextmanager
    def _package_registry(self) -> Iterator[str]:
        published, version = self.published, self.tag[1:]

        class Upload(BaseHTTPRequestHandler):
            def do_PUT(self) -> None:
                folder, _, name = self.path.rpartition("/")
                assert folder == f"/api/v4/projects/7/packages/generic/firmware/{version}"
                assert self.headers["JOB-TOKEN"] == "token"
                (published / name).write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(201)
                self.end_headers()

        with HTTPServer(("127.0.0.1", 0), Upload) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/api/v4"
            finally:
                server.shutdown()
