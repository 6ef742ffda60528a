-- Keeps the status that the server last sent for each file.

local server = require('promptassay.server')

local M = {}

local by_client = vim.defaulttable(function()
  return {}
end)

function M.on_status(_, params, context)
  local status = { state = params.state, text = params.text, detail = params.detail }
  by_client[context.client_id][params.uri] = status.text ~= '' and status or nil
  vim.api.nvim_exec_autocmds('User', { pattern = 'PromptassayStatus', modeline = false, data = params })
  vim.cmd.redrawstatus({ bang = true })
end

function M.of(bufnr)
  local client = server.client(bufnr)
  return client and by_client[client.id][vim.uri_from_bufnr(bufnr)]
end

return M
