-- Completion for :Promptassay and its arguments.

local commands = require('promptassay.commands')
local requests = require('promptassay.requests')

local M = {}

local ROLES = { 'target', 'baseline', 'reference', 'referenceBaseline', 'replica', 'auxiliary', 'auto' }
local PATIENCE_MS = 1000

--- Those of the prompt that differ from its text, newest first.
local function versions()
  local client, bufnr = commands.target()
  local history = requests.command('history', vim.uri_from_bufnr(bufnr))
  local reply = client and client:request_sync('workspace/executeCommand', history, PATIENCE_MS, bufnr)
  return vim
    .iter(reply and reply.result or {})
    :map(function(version)
      return not version.current and 'v' .. version.version or nil
    end)
    :totable()
end

local function slots(lead)
  local slot = lead:match('^.+=')
  if slot then
    return vim.tbl_map(function(role)
      return slot .. role
    end, ROLES)
  end
  local named = vim.list_extend(versions(), { 'HEAD', 'replica', 'model:' })
  return vim.list_extend(named, vim.fn.getcompletion(lead, 'file'))
end

function M.complete(lead, line)
  local name, before = line:sub(1, #line - #lead):match('P%a*%s+(%S*)%s*(.*)$')
  local candidates = name == '' and commands.names
    or name == 'compare' and slots(lead)
    or name == 'restore' and before == '' and versions()
    or {}
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
