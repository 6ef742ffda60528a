"""Each command in the manual runs, and so do those of the example workflow and the hook."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.project.test_docs import ROOT, blocks
from tests.support.cli import measure, run


def shown_commands():
    lines = [line.partition("  #")[0].strip() for b in blocks("sh") for line in b.splitlines()]
    for settings in map(yaml.safe_load, blocks("yml")):
        jobs = settings.get("jobs", {}).values()
        lines += [step.get("run", "") for job in jobs for step in job["steps"]]
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    lines += [hook["entry"] for hook in hooks]
    return sorted({line for line in lines if line.startswith("promptassay ")})


def approves(call):
    asked = call.body["response_format"]["json_schema"]["schema"]["properties"]
    return [{"reason": "Fine.", "pass": True}] * asked.get("verdicts", {}).get("minItems", 1)


@pytest.mark.parametrize("line", shown_commands())
def test_it_runs(line, work, home, endpoint):
    """On the examples, with a branch, earlier versions, and a scripted model for each name."""
    shutil.copytree(ROOT / "examples", work / "examples")
    shutil.copytree(ROOT / "examples" / "triage", work, dirs_exist_ok=True)
    with (home / "config.toml").open("a") as config:
        for name in re.findall(r"(?:--model |model:)(\S+)", line):
            config.write(f'[models."{name}"]\nbaseUrl = "{endpoint.url}"\ntrusted = true\n')
    endpoint.script |= {
        "criteria": approves,
        "pair": {"reason": "Alike.", "winner": "tie"},
        "tests": {"tests": [{"vars": {"pull_requests": f"Fix bug {n}"}} for n in range(6)]},
    }
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -qb main", "add .", "commit -qm all --no-gpg-sign"):
        subprocess.run([*git, *step.split()], check=True)
    text = (own := work / "triage.prompt").read_text()
    for name, verb in (("b", "Look at"), ("c", "Study"), ("d", "Take"), ("e", "Go through")):
        for file in (own, work / f"{name}.prompt"):
            file.write_text(text.replace("Read", verb))
        if re.search(r"\bv\d|history", line):
            measure(own)

    _, *arguments = shlex.split(line.partition(" >")[0].replace("$GITHUB_BASE_REF", "main"))
    result = run(*arguments)
    assert result.status in (0, 1), result.err
    assert (result.out + result.err).strip()
