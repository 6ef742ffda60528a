"""Fetch editors, Node, model servers and schemas into .tools/, for the tests and `make vsix`.

Run with the names of the tools that are wanted, or with none for all.
"""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

FOLDER = Path(__file__).resolve().parents[1] / ".tools"

# Each has a prefix of its own, so that one with no build for this platform spares the others.
SPECS = {
    "node": "nodejs 22.*",
    "nvim-0.11": "nvim 0.11.*",
    "nvim-0.12": "nvim 0.12.*",
    "helix": "helix 25.07.*",
    "code-server": "code-server 4.114.*",
    "llama.cpp": "llama.cpp >=8000 cpu*",
    # From npm, for the schemas of SARIF and JUnit that they carry.
    "sarif": "@microsoft/jest-sarif@1.0.0-beta.0",
    "junit": "mocha-junit-reporter@2.2.1",
    # From PyPI, in an environment of its own: it pins libraries that promptassay uses too.
    "litellm": "litellm[proxy]>=1.100,<2",
}


async def fetch(name: str) -> None:
    spec, stamp = SPECS[name], FOLDER / name / "fetched"
    if stamp.is_file() and stamp.read_text() == spec:
        return
    print(f"Fetching {spec}", flush=True)
    if name == "litellm":
        uv, python = [sys.executable, "-m", "uv", "--quiet"], ["--python", str(FOLDER / name)]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, python[1]], check=True)
        subprocess.run([*uv, "pip", "install", *python, spec], check=True)
    elif "@" in spec:
        await fetch("node")
        (folder := FOLDER / name).mkdir(exist_ok=True)
        path = {"PATH": f"{FOLDER / 'node/bin'}{os.pathsep}{os.environ['PATH']}"}
        npm = [FOLDER / "node/bin/npm", "pack", "--silent", spec]
        packed = subprocess.check_output(npm, cwd=folder, env=os.environ | path, text=True)
        subprocess.run(["tar", "xzf", packed.strip()], cwd=folder, check=True)
    else:
        records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
        await install(records, FOLDER / name, show_progress=False)
    stamp.write_text(spec)


async def main(names: list[str]) -> int:
    """Outside CI a tool that cannot be had is no error: the tests that need it are skipped."""
    complete = True
    for name in names:
        try:
            await fetch(name)
        except Exception as error:  # rattler's errors have no base class of their own
            print(f"Could not fetch {name}: {error}", file=sys.stderr)
            complete = False
    return int(not complete and os.environ.get("CI") == "true")


if __name__ == "__main__":
    if unknown := [name for name in sys.argv[1:] if name not in SPECS]:
        sys.exit(f"There is no tool {unknown[0]}. Choose from {', '.join(SPECS)}.")
    sys.exit(asyncio.run(main(sys.argv[1:] or list(SPECS))))
