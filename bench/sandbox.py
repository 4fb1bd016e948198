"""A fresh cluster for each measurement."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sandbox:
    keelson: str
    kubeconfig: Path
    folder: Path  # Private, and removed with the sandbox.

    @property
    def environment(self) -> dict[str, str]:
        """Nothing of the user's reaches the tools: no cache, setting, plugin or proxy."""
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder), "KUBECONFIG": str(self.kubeconfig)}

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return subprocess.run(["kubectl", *arguments], env=self.environment, input=stdin, text=True,
                              stdout=subprocess.PIPE, check=True).stdout


@contextmanager
def fresh_sandbox(keelson: str, latency_ms: int) -> Iterator[Sandbox]:
    # It lives until its input closes, and so cannot outlive this process.
    command = [keelson, "sandbox", "--latency", f"{latency_ms}ms", "--",
               "sh", "-c", 'echo "$KUBECONFIG" && exec cat']
    with (tempfile.TemporaryDirectory(prefix="keelson-bench-") as folder,
          tempfile.TemporaryFile("w+") as log,
          subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                           text=True) as process):
        assert process.stdout is not None
        kubeconfig = process.stdout.readline().rstrip("\n")
        if not kubeconfig:
            process.wait()
            log.seek(0)
            raise RuntimeError(f"the sandbox did not start:\n{log.read()}")
        yield Sandbox(keelson, Path(kubeconfig), Path(folder))
