"""Real VS Code with the packaged extension: code-server on loopback, driven through Chromium."""

import json
import os
import re
import secrets
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from tests.support import tools

_SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Dark Modern",
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "editor.occurrencesHighlight": "off",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "json.validate.enable": False,
    "[markdown]": {"editor.wordWrap": "off"},
}
_CLEAR = {
    "key": "F7",
    "command": "runCommands",
    "args": {"commands": ["workbench.action.revertAndCloseActiveEditor", "notifications.clearAll"]},
}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The editor draws its lines in any order, and spaces as no-break spaces.
_TEXT = """() => [...document.querySelectorAll('.editor-instance .view-lines > .view-line')]
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .map((line) => line.textContent.replaceAll('\\u00a0', ' ')).join('\\n')"""


class VSCode:
    def __init__(self, page):
        self.page, self.keys = page, page.keyboard
        self.notifications = page.locator(".notifications-toasts .notification-list-item")
        self.picks = page.locator(".quick-input-list .monaco-list-row")
        self.warnings = page.locator(".editor-instance .squiggly-warning")
        self.suggestions = page.locator(".suggest-widget.visible .monaco-list-row")
        self.actions = page.locator(".action-widget .monaco-list-row.action")
        self.tab, self.unsaved = page.locator(".tab.active"), page.locator(".tab.dirty")
        self.status = page.locator('.statusbar-item[id="promptassay.promptassay.promptassay"]')
        self.diff = page.locator(".editor-instance .monaco-diff-editor")
        self.panel = page.frame_locator("iframe.webview.ready").frame_locator("#active-frame")

    def press(self, button):
        """In the panel."""
        self.panel.get_by_role("button", name=button).click()

    def pick(self, entry):
        self.picks.filter(has_text=entry).first.click()

    def clear(self):
        """Closes every editor without saving, and every notification."""
        self.keys.press("Escape")
        self.page.locator(".part.statusbar").click()  # out of the panel, which keeps its keys
        while self.page.locator(".tab").count():
            self.keys.press(_CLEAR["key"])
            self.page.wait_for_timeout(300)

    def keep_picture(self, folder):
        self.page.screenshot(path=folder / "last.png")
        print(f"The window as the test left it: {folder / 'last.png'}")

    def undo(self):
        self.go_to(line=1)
        self.keys.press("ControlOrMeta+z")

    def look(self, name):
        """Keeps a picture of the window, if there is a folder for them."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.wait_for_timeout(500)
            self.page.screenshot(path=f"{folder}/vscode-{name}.png")

    def open(self, name):
        self.keys.press("ControlOrMeta+p")
        self.page.locator(".quick-input-box input").fill(str(name))
        self.picks.filter(has_text=name.name).filter(has_text=name.parent.name).first.click()
        expect(self.tab).to_contain_text(name.name)

    def list_actions(self, title):
        """VS Code drops its request when diagnostics arrive meanwhile, so this asks again."""
        for _ in range(tools.PATIENCE // 5):
            self.keys.press("ControlOrMeta+.")
            with suppress(AssertionError):
                return expect(self.actions.filter(has_text=title)).to_be_visible(timeout=5000)
            self.keys.press("Escape")
        raise AssertionError(f"{title} is not offered")

    def quick_fix(self, title):
        self.list_actions(title)
        while title not in self.actions.and_(self.page.locator(".focused")).inner_text():
            self.keys.press("ArrowDown")
        self.keys.press("Enter")

    def sees(self, text):
        self.page.wait_for_function(f"(text) => ({_TEXT})().includes(text)", arg=text)

    def run(self, command):
        """From the command palette."""
        self.keys.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{command}")
        self.picks.filter(has=self.page.get_by_text(command, exact=True)).first.click()

    def lens(self, title):
        return self.page.locator(".codelens-decoration").get_by_text(title, exact=True)

    def run_lens(self, title, until):
        """VS Code drops a click on a lens that it is drawing anew, so this waits for an effect."""
        for _ in range(tools.PATIENCE // 10):
            self.lens(title).click()
            with suppress(AssertionError):
                return expect(until.first).to_be_visible(timeout=10_000)
        raise AssertionError(f"The lens {title} does nothing")

    def go_to(self, line):
        self.page.locator(".editor-instance .view-line").first.click()
        for key in ["ControlOrMeta+Home", *["ArrowDown"] * (line - 1), "End", "ArrowLeft"]:
            self.keys.press(key)

    def has_text(self, text):
        """As on screen, where line ends do not show."""
        self.page.wait_for_function(f"(text) => ({_TEXT})() === text", arg=text.replace("\r", ""))

    def has_own_problem(self):
        """Steps through the file's problems, as VS Code reports some of its own."""
        deadline = time.monotonic() + tools.PATIENCE
        while not self.page.locator(".marker-widget").filter(has_text="promptassay").count():
            assert time.monotonic() < deadline, "promptassay marks nothing"
            self.keys.press("F8")
            self.page.wait_for_timeout(200)

    def has_saved(self, path, condition):
        deadline = time.monotonic() + tools.PATIENCE
        while not (path.exists() and condition(path.read_text())):
            assert time.monotonic() < deadline, f"{path.name} was not saved"
            self.page.wait_for_timeout(50)

    def is_told(self, text):
        expect(self.notifications.filter(has_text=text)).to_have_count(1)


def _code_server(folder):
    """Its own launcher splits arguments at spaces."""
    prefix = tools.fetched("code-server")
    return [
        *(prefix / "bin" / "node", prefix / "share" / "code-server" / "out" / "node" / "entry.js"),
        *("--config", folder / "config.yaml", "--user-data-dir", folder / "data"),
        *("--disable-telemetry", "--disable-update-check"),
    ]


def _environment(folder):
    own = {f"XDG_{kind}_HOME": str(folder) for kind in ("CONFIG", "DATA", "CACHE")}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("VSCODE_")}
    return inherited | own | {"EXTENSIONS_GALLERY": "{}"}


def install(vsix, folder):
    """Returns the folder of extensions."""
    extensions = folder / "extensions"
    command = [*_code_server(folder), "--extensions-dir", extensions, "--install-extension", vsix]
    subprocess.run(command, env=_environment(folder), check=True, timeout=tools.PATIENCE)
    return extensions


@contextmanager
def _serving(folder, extensions, password, flags):
    command = [
        *_code_server(folder),
        *("--extensions-dir", extensions, "--bind-addr", "127.0.0.1:0", "--disable-proxy", *flags),
    ]
    env = _environment(folder) | {"PASSWORD": password}
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stdout)
            address = next(filter(None, addresses), None)
            assert address, "code-server did not start"
            yield address[0]
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def start(folder, extensions, path, settings, *, trusted=True):
    """Opens a file and the folder that holds it. `folder` takes VS Code's config and state."""
    (user := folder / "data" / "User").mkdir(parents=True)
    (user / "settings.json").write_text(json.dumps(_SETTINGS))
    (user / "keybindings.json").write_text(json.dumps([_CLEAR]))
    (machine := folder / "data" / "Machine").mkdir()
    (machine / "settings.json").write_text(json.dumps(settings))
    password, flags = secrets.token_hex(), ["--disable-workspace-trust"] * trusted
    with _serving(folder, extensions, password, flags) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tools.chromium(), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(tools.PATIENCE * 1000)
        expect.set_options(timeout=tools.PATIENCE * 1000)
        page.request.post(f"{url}/login", form={"password": password})
        payload = json.dumps([["openFile", url.replace("http", "vscode-remote") + str(path)]])
        page.goto(f"{url}/?{urlencode({'folder': path.parent, 'payload': payload})}")
        try:
            yield (code := VSCode(page))
        finally:
            code.keep_picture(folder)
            browser.close()
