-- Which buffers the server is for, and why one may not have it.

local M = {}

local NAMES = { '.cursorrules', 'promptassay.toml' }
local EXTENSIONS = vim.split('prompt prompty md markdown mdc txt j2 jinja jinja2 yaml yml json jsonl csv tsv', ' ')

--- By name, because other plugins give these files filetypes of their own.
--- The server decides which of them are prompts or tests. promptfoo's can have any name.
function M.wants(bufnr)
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(bufnr))
  local extension = vim.fn.fnamemodify(name, ':e'):lower()
  return vim.bo[bufnr].buftype == '' and (vim.list_contains(NAMES, name) or vim.list_contains(EXTENSIONS, extension))
end

function M.client(bufnr)
  return vim.lsp.get_clients({ name = 'promptassay', bufnr = bufnr })[1]
end

function M.missing_program()
  local cmd = vim.lsp.config.promptassay.cmd
  if type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
    return ('Cannot find `%s`. Put it on PATH, or set `cmd` in vim.lsp.config.'):format(cmd[1])
  end
end

--- Neovim itself only writes this to its log.
function M.warn_if_missing(bufnr)
  local message = M.wants(bufnr) and M.missing_program()
  if message then
    vim.schedule(function()
      vim.notify_once(message, vim.log.levels.WARN)
    end)
  end
end

function M.why_not_attached()
  return M.missing_program()
    or "promptassay is not attached here. It needs a prompt file and vim.lsp.enable('promptassay')."
end

return M
