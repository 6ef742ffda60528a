"""Take the pictures in docs/images/: real editors and the real server, on a scripted model.

Run as `python -m scripts.screenshots`, with the names of the editors, or with none for all.
"""

import html
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pyte
from playwright.sync_api import sync_playwright

from scripts import vsix
from tests.editors import helix, samples, terminal, vscode
from tests.support import tools, triage
from tests.support.endpoint import Endpoint
from tests.support.tools import COMMAND

IMAGES = tools.ROOT / "docs" / "images"
COLUMNS = 108
_PAGE = """
<body style="margin: 0"><style>
  pre {{ margin: 0; padding: 10px; width: max-content; background: #{background};
         font: 16.6px/22px "DejaVu Sans Mono", monospace }}
  span {{ display: inline-block; width: 10px; height: 22px; vertical-align: top }}
</style><pre>{cells}</pre>
"""


@contextmanager
def workspace() -> Iterator[tuple[Path, dict[str, str]]]:
    """The triage prompt in the working directory, and an environment for an editor."""
    with tempfile.TemporaryDirectory() as made, closing(Endpoint(**triage.SCRIPT)) as endpoint:
        home, work = Path(made).resolve(), Path(made).resolve() / "work"
        (work / ".git").mkdir(parents=True)
        (work / "triage.tests.csv").write_text(triage.TESTS)
        samples.PLAIN.install(prompt := work / "triage.prompt", endpoint)
        config = f'model = "mock"\n[models.mock]\nbaseUrl = "{endpoint.url}"\ntrusted = true\n'
        (home / "config.toml").write_text(config)
        env = {f"XDG_{kind}_HOME": made for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with chdir(work):
            yield prompt, os.environ | env | {"PATH": path, "PROMPTASSAY_HOME": made}


def _cell(cell: pyte.screens.Char, background: str) -> str:
    ink = "e0e2ea" if cell.fg == "default" else cell.fg
    paper = background if cell.bg == "default" else cell.bg
    ink, paper = (paper, ink) if cell.reverse else (ink, paper)
    style = f"color: #{ink}; background: #{paper};"
    style += "font-weight: bold;" * cell.bold + "text-decoration: underline;" * cell.underscore
    return f'<span style="{style}">{html.escape(cell.data)}</span>'


def draw(editor: terminal.Terminal, image: Path) -> None:
    """The terminal's cells as they stand. Both editors give their colours as RGB."""
    editor.settle()
    screen = editor.screen
    rows = [[screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines)]
    background = rows[-1][-1].bg.replace("default", "14161b")
    cells = "\n".join("".join(_cell(cell, background) for cell in row) for row in rows)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tools.chromium())
        page = browser.new_page()
        page.set_content(_PAGE.format(background=background, cells=cells))
        page.locator("pre").screenshot(path=image)


def in_neovim(prompt: Path, env: dict[str, str], image: Path) -> None:
    (config := prompt.parents[1] / "init.lua").write_text(
        f"vim.opt.runtimepath:append({str(tools.ROOT / 'editors' / 'nvim')!r})\n"
        "vim.lsp.enable('promptassay')\n"
        "vim.o.termguicolors, vim.o.laststatus = true, 2\n"
        "vim.o.statusline = [[ %t%=%{v:lua.require'promptassay'.statusline()} ]]\n"
    )
    command = [tools.fetched("nvim-0.12") / "bin" / "nvim", "-n", "-u", config, prompt.name]
    with terminal.start(command, env, columns=COLUMNS, rows=32) as nvim:
        nvim.sees("Not evaluated")
        nvim.keys(":write\r")
        nvim.sees(f"{samples.LENS} | Rewrite")
        nvim.keys(":Promptassay results\r")
        nvim.sees("apply fix")
        nvim.keys("24\x17_")  # CTRL-W _
        nvim.sees(samples.FIX)
        draw(nvim, image)


def in_helix(prompt: Path, env: dict[str, str], image: Path) -> None:
    # Helix shows a finding in the top corner, where a menu on the first line would cover it.
    prompt.write_text(f"---\ninput:\n  schema:\n    message: string\n---\n{prompt.read_text()}")
    with helix.start(prompt.parents[1], env, prompt, columns=COLUMNS, rows=19) as hx:
        hx.keys("6G:write\r")
        hx.until(lambda: hx.text.endswith(samples.LENS))
        hx.actions()
        hx.sees(samples.FIX)
        draw(hx, image)


def in_vscode(prompt: Path, env: dict[str, str], image: Path) -> None:
    folder, settings = prompt.parents[1] / "window", {"promptassay.server.path": COMMAND}
    extensions = vscode.install(vsix.package(), prompt.parents[1])
    with patch.dict(os.environ, env), vscode.start(folder, extensions, prompt, settings) as code:
        code.page.set_viewport_size({"width": 1100, "height": 330})
        code.lens("Evaluate").wait_for()
        code.go_to(line=1)
        code.keys.press("ControlOrMeta+s")
        code.lens(samples.LENS).wait_for()
        code.keys.press("Home")
        code.list_actions(samples.FIX)
        code.page.screenshot(path=image)
        code.keys.press("Escape")
        code.page.set_viewport_size({"width": 1100, "height": 800})
        code.keys.press("ControlOrMeta+b")
        code.status.click()
        code.panel.get_by_role("button", name="Apply patch").wait_for()
        code.page.mouse.move(0, 0)
        code.page.screenshot(path=image.with_stem("vscode-panel"))


EDITORS: dict[str, Callable[[Path, dict[str, str], Path], None]] = {
    "vscode": in_vscode,
    "neovim": in_neovim,
    "helix": in_helix,
}

if __name__ == "__main__":
    if unknown := [name for name in sys.argv[1:] if name not in EDITORS]:
        sys.exit(f"There is no editor {unknown[0]}. Choose from {', '.join(EDITORS)}.")
    for name in sys.argv[1:] or EDITORS:
        with workspace() as (prompt, env):
            EDITORS[name](prompt, env, IMAGES / f"{name}.png")
