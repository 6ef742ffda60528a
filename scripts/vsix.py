"""Package the VS Code extension, with the server's wheel and the walkthrough's example inside."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTENSION, NODE = ROOT / "editors" / "vscode", ROOT / ".tools" / "node" / "bin"


def npm(*arguments: str) -> None:
    env = os.environ | {"PATH": f"{NODE}{os.pathsep}{os.environ['PATH']}"}
    command = [str(NODE / "npm"), "--no-update-notifier", *arguments]
    subprocess.run(command, cwd=EXTENSION, env=env, check=True)


def install_packages() -> None:
    installed = EXTENSION / "node_modules" / ".package-lock.json"
    wanted = (EXTENSION / "package-lock.json").stat().st_mtime
    if not installed.exists() or installed.stat().st_mtime < wanted:
        npm("ci")


def package() -> Path:
    install_packages()
    shutil.rmtree(dist := EXTENSION / "dist", ignore_errors=True)
    wheel = ["build", "--quiet", "--wheel", "--out-dir", str(dist / "server"), str(ROOT)]
    subprocess.run([sys.executable, "-m", "uv", *wheel], check=True)
    shutil.copy(ROOT / "requirements.txt", dist / "server" / "constraints.txt")
    shutil.copytree(ROOT / "examples" / "triage", dist / "example")
    npm("run", "package")
    return EXTENSION / "promptassay.vsix"


if __name__ == "__main__":
    package()
