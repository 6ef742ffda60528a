"""The rule on files and commands that an agent is told of."""

import re

import pytest

from tests.support.cli import run
from tests.support.rules import REPOSITORY, expect


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("👋 See [it](«docs/steup.md»#top).", "docs/setup.md"),
        ("Follow @«docs/style.md» closely.", None),
        ("Read #file:«docs/style.md».", None),
        ("The parser is in `«src/parser.py»`.", None),
        ("```sh\npython «src/mian.py» > src/log.txt\n```", "src/main.py"),
        ("Run `npm run «biuld»`, then `npm run dev`.", "build"),
        ("```bash\nmake lint && make «docs»\n```", None),
        ("Run `just «dpeloy»`.", "deploy"),
        ("Run `pnpm install`, `pnpm list`, `yarn tsc` and `pnpm «biuld»`.", "build"),
        ("Browser tests are under `«tests/browser/»`.", None),
        ("Create `src/parser.py`. Keep `src/local.py`, `src/*.py` and `src/<name>.py`.", None),
        ("See `dist/a.js`, `lib/a.js`, [a](https://a.org/docs/a.md) and [b](../../b.md).", None),
        ("Name it after its module, such as\n`src/parser.py`. Upload `./photo.png`.", None),
        ("Make sure to just run `make -C web all`.", None),
    ],
)
def test_dead_references(text, meant):
    after = meant and re.sub("«.*»", meant, text)
    expect("dead-reference", text, "CLAUDE.md", files=REPOSITORY, after=after)
    expect("dead-reference", re.sub("[«»]", "", text), "CLAUDE.md")  # copied out of its repository


def test_a_missing_folder_counts_where_most_references_resolve():
    text = "See `src/main.py`, `docs/setup.md` and [the guide](«guides/start.md»)."
    expect("dead-reference", text, "AGENTS.md", files=REPOSITORY)


def test_a_link_that_climbs_starts_from_its_own_folder():
    files = {**REPOSITORY, "src/api/app.py": ""}
    expect("dead-reference", "See [it](«../docs/setup.md»).", "src/api/AGENTS.md", files=files)
    expect("dead-reference", "See [it](../../docs/setup.md).", "src/api/AGENTS.md", files=files)


def test_a_link_out_of_the_workspace_is_not_followed(work, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "notes.md").touch()
    (work / "docs").symlink_to(outside)
    (work / "AGENTS.md").write_text("See [a](docs/ntoes.md) and [b](../outside/ntoes.md).")
    assert "nothing found" in run("check", work).out
