-- Which buffers the server is for, and why one may not have it.

local M = {}

local DATA_FILETYPES = { yaml = true, csv = true, jsonl = true }

--- The server decides which texts are prompts. Data files are told apart here, by name,
--- so that it is not sent every YAML or CSV file.
function M.wants(bufnr)
  local name = vim.api.nvim_buf_get_name(bufnr)
  if name == '' or vim.bo[bufnr].buftype ~= '' then
    return false
  end
  return not DATA_FILETYPES[vim.bo[bufnr].filetype] or name:match('%.tests%.%a+$') ~= nil
end

local function missing_program()
  local cmd = vim.lsp.config.promptassay.cmd
  if type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
    return ('Cannot find `%s`. Put it on PATH, or set `cmd` in vim.lsp.config.'):format(cmd[1])
  end
end

--- Neovim itself only writes this to its log.
function M.warn_if_missing(bufnr)
  local message = M.wants(bufnr) and missing_program()
  if message then
    vim.schedule(function()
      vim.notify_once(message, vim.log.levels.WARN)
    end)
  end
end

function M.why_not_attached()
  return missing_program()
    or "promptassay is not attached here. It needs a prompt file and vim.lsp.enable('promptassay')."
end

return M
