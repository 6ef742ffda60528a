"""Fetches promptfoo, and keeps it off the network: it contacts its makers even when told not to."""

import os
import socket
import subprocess
import sys
from pathlib import Path

_CHECKOUT = Path(__file__).resolve().parents[1]
_FOLDER, _NODE = _CHECKOUT / ".tools/promptfoo", _CHECKOUT / ".tools/node/bin"
_VERSION = "0.126.0"

PROMPTFOO = _FOLDER / "node_modules/.bin/promptfoo"


def go_offline() -> None:
    """Starts this program again where there is no network but loopback. That needs Linux."""
    os.environ["PATH"] = f"{_NODE}{os.pathsep}{os.environ['PATH']}"
    if not PROMPTFOO.exists():
        subprocess.run([sys.executable, _CHECKOUT / "scripts/tools.py", "node"], check=True)
        install = ["install", "--silent", "--ignore-scripts", f"promptfoo@{_VERSION}"]
        subprocess.run([_NODE / "npm", "--prefix", _FOLDER, *install], check=True)
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return
    if os.environ.get("BENCHMARK_UNSHARED") or sys.platform != "linux":
        sys.exit("promptfoo is run only in a network namespace that has nothing but loopback.")
    os.environ["BENCHMARK_UNSHARED"] = "1"
    again = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *sys.orig_argv]
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", *again])


def environment(url: str, home: Path) -> dict[str, str]:
    """With all that it would wait for in vain turned off."""
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "none",
        "PROMPTFOO_CONFIG_DIR": str(home / "promptfoo"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
    }
