"""A real headless Neovim with the plugin, driven by keys over its RPC channel."""

import socket
import subprocess
import time
from contextlib import contextmanager

import msgpack

from tests.support.tools import PATIENCE, ROOT

_SIZE = "set columns=140 lines=50"
_INSTALL = f"vim.opt.runtimepath:append({str(ROOT / 'editors' / 'nvim')!r})"
_CONFIG = """
vim.fn.confirm = function() return 1 end -- vim.pack asks before it installs
%s
vim.lsp.enable('promptassay')

-- In place of a picker and a notifier, which users bring themselves.
_G.messages = {}
vim.notify = function(message) table.insert(_G.messages, message) end
vim.ui.select = function(items, options, choose)
  _G.menu = { prompt = options.prompt, items = items, labels = vim.tbl_map(options.format_item, items), choose = choose }
end

function _G.screen()
  vim.cmd.redraw()
  local rows = {}
  for row = 1, vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do cells[column] = vim.fn.screenstring(row, column) end
    rows[row] = vim.trim(table.concat(cells))
  end
  return table.concat(rows, '\\n')
end

function _G.text(bufnr)
  local line_end = vim.bo[bufnr or 0].fileformat == 'dos' and '\\r\\n' or '\\n'
  return table.concat(vim.api.nvim_buf_get_lines(bufnr or 0, 0, -1, true), line_end) .. line_end
end

function _G.diffed()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0))
    :filter(function(window) return vim.wo[window].diff end)
    :map(vim.api.nvim_win_get_buf):map(text):totable()
end
"""


class Neovim:
    def __init__(self, channel):
        self._channel, self._replies = channel, msgpack.Unpacker()

    def _call(self, method, *arguments):
        self._channel.sendall(msgpack.packb([0, 0, method, arguments]))
        while not (reply := next((m for m in self._replies if m[0] == 1), None)):
            data = self._channel.recv(65536)
            assert data, "Neovim has exited"
            self._replies.feed(data)
        assert reply[2] is None, reply[2]
        return reply[3]

    def get(self, expression, *arguments):
        """The value of a Lua expression, in which the arguments are `a`."""
        return self._call("nvim_exec_lua", f"local a = {{...}} return {expression}", arguments)

    def wait(self, condition, *arguments):
        met = self.get(
            f"(vim.wait({PATIENCE * 1000}, function() return {condition} end, 20))", *arguments
        )
        assert met, f"{condition} {arguments}\n{self.get('screen()')}\n{self.messages}"

    def keys(self, keys):
        self._call("nvim_input", keys)

    def open(self, path):
        self.keys(f":edit {path}<CR>")
        self.wait("#vim.lsp.get_clients({ bufnr = 0 }) == 1")

    def sees(self, text):
        self.wait("screen():find(a[1], 1, true) ~= nil", text)

    def sees_lens(self, title):
        """On the window's top row, with only the size of a call after it."""
        self.wait("vim.startswith(screen(), a[1] .. ' | about ')", title)

    def has_text(self, text, name="%"):
        self.wait("text(vim.fn.bufnr(a[2])) == a[1]", text, name)

    def is_told(self, text):
        self.wait("table.concat(messages):find(a[1], 1, true) ~= nil", text)

    def answers_diff(self, key):
        """Waits for the preview of a new text, and returns its two sides."""
        self.sees("a accept   q discard")
        sides = self.get("diffed()")
        self.keys(key)
        self.wait("vim.fn.tabpagenr('$') == 1")
        return sides

    def is_asked(self, text):
        self.wait("menu and menu.prompt:find(a[1], 1, true) ~= nil", text)

    def choose(self, start):
        """Picks from the menu that opens, and returns all of its entries."""
        self.wait("menu ~= nil")
        labels = self.get("menu.labels")
        matching = [n for n, label in enumerate(labels, 1) if label.startswith(start)]
        assert matching, labels
        self.get(
            "(function(m) menu = nil m.choose(m.items[a[1]], a[1]) end)(menu)",
            matching[0],
        )
        return labels

    @property
    def messages(self):
        return self.get("messages")


@contextmanager
def start(program, folder, env, install=_INSTALL):
    """`folder` takes Neovim's config and state."""
    folder.mkdir()
    (config := folder / "init.lua").write_text(_CONFIG % install)
    own = {f"XDG_{kind}_HOME": str(folder) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE + 10)
    command = [program, "--embed", "--headless", "-n", "-u", config, "--cmd", _SIZE]
    with theirs:
        process = subprocess.Popen(command, stdin=theirs, stdout=theirs, env=env | own)
    try:
        editor, deadline = Neovim(ours), time.monotonic() + PATIENCE
        while not editor.get("vim.v.vim_did_enter"):  # it answers while a plugin is installed
            assert time.monotonic() < deadline, "Neovim has not started"
            time.sleep(0.02)
        yield editor
        assert editor.get("vim.v.errmsg") == ""
    finally:
        ours.close()  # an embedded Neovim leaves with its channel
        process.wait(PATIENCE)
