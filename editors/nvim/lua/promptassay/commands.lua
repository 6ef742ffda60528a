-- The subcommands of :Promptassay.

local requests = require('promptassay.requests')
local results = require('promptassay.results')
local server = require('promptassay.server')

local M = {}

local function warn(message)
  vim.notify(message, vim.log.levels.WARN)
end

local function execute(client, bufnr, name, arguments, on_result)
  requests.send(client, requests.command(name, vim.uri_from_bufnr(bufnr), arguments), on_result)
end

--- The ids of the findings that hold the cursor or, failing that, touch its line.
local function findings_at_cursor()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local under, on_line = {}, {}
  for _, found in ipairs(vim.diagnostic.get(0, { lnum = row - 1 })) do
    local id = found.source == 'promptassay' and vim.tbl_get(found, 'user_data', 'lsp', 'data', 'id')
    if id then
      local starts_before = found.lnum < row - 1 or found.col <= column
      local ends_after = found.end_lnum > row - 1 or column < found.end_col
      table.insert(starts_before and ends_after and under or on_line, id)
    end
  end
  return #under > 0 and under or on_line
end

local function describe(version)
  local current = version.current and ' (current)' or ''
  return vim.trim(('v%d%s  %s  %s'):format(version.version, current, version.origin, version.summary))
end

local subcommands = {}

function subcommands.evaluate(client, bufnr, focus)
  execute(client, bufnr, 'evaluate', { focus = focus })
end

function subcommands.results(client, bufnr)
  results.open(client, vim.uri_from_bufnr(bufnr), true)
end

function subcommands.rewrite(client, bufnr, focus)
  execute(client, bufnr, 'rewriteFromEvaluation', { focus = focus })
end

--- Unless the cursor singles out a finding, the server asks which one is meant.
function subcommands.iterate(client, bufnr, focus)
  local ids = findings_at_cursor()
  execute(client, bufnr, 'iterate', { improvementId = #ids == 1 and ids[1] or nil, focus = focus })
end

--- Each word is a slot, or `SLOT=ROLE`. With none, the server asks.
function subcommands.compare(client, bufnr, words)
  local against, roles = {}, vim.empty_dict()
  for word in (words or ''):gmatch('%S+') do
    local slot, role = word:match('^(.+)=(%a+)$')
    if role then
      roles[slot] = role == 'auto' and vim.NIL or role
    end
    if slot ~= 'workspace' then
      table.insert(against, slot or word)
    end
  end
  execute(client, bufnr, 'compare', { against = against, roles = roles })
end

function subcommands.optimize(client, bufnr, rounds)
  execute(client, bufnr, 'optimize', { rounds = tonumber(rounds) or rounds })
end

function subcommands.shorten(client, bufnr, rounds)
  execute(client, bufnr, 'optimize', { rounds = tonumber(rounds) or rounds, shorten = true })
end

function subcommands.blame(client, bufnr)
  client:exec_cmd(requests.command('blame', vim.uri_from_bufnr(bufnr)), { bufnr = bufnr })
end

function subcommands.draft(client, bufnr)
  client:exec_cmd(requests.command('draftTests', vim.uri_from_bufnr(bufnr)), { bufnr = bufnr })
end

--- Unless a case is named, the server takes the one at the cursor, or the first.
function subcommands.preview(client, bufnr, case)
  local is_here = bufnr == vim.api.nvim_get_current_buf()
  local position = is_here and vim.lsp.util.make_position_params(0, client.offset_encoding).position or nil
  execute(client, bufnr, 'preview', { case = case, position = position })
end

function subcommands.report(client, bufnr)
  execute(client, bufnr, 'showReport')
end

function subcommands.restore(client, bufnr, version)
  execute(client, bufnr, 'restoreVersion', { version = version })
end

function subcommands.history(client, bufnr)
  execute(client, bufnr, 'history', {}, function(versions)
    if #versions == 0 then
      return vim.notify('This prompt has no stored versions yet. Evaluating it stores one.')
    end
    vim.ui.select(versions, { prompt = 'Restore which version?', format_item = describe }, function(chosen)
      if chosen then
        subcommands.restore(client, bufnr, chosen.version)
      end
    end)
  end)
end

function subcommands.status(_, bufnr)
  local status = require('promptassay.status').of(bufnr)
  vim.notify(status and status.detail or 'This file is neither a prompt nor the tests of one.')
end

--- Every run reports progress, whether a save, a code action or a command began it.
function subcommands.cancel(client)
  local tokens = vim.tbl_keys(client.progress.pending)
  for _, token in ipairs(tokens) do
    client:notify('window/workDoneProgress/cancel', { token = token })
  end
  vim.notify(#tokens > 0 and 'Cancelled.' or 'Nothing is running.')
end

M.names = vim.tbl_keys(subcommands)
table.sort(M.names)

--- The buffer that a command is about, and its client. In the results, that is their prompt.
function M.target()
  local current = vim.api.nvim_get_current_buf()
  local client, prompt = results.subject_of(current)
  return client or server.client(current), prompt or current
end

function M.run(line)
  local name, rest = vim.trim(line):match('^(%S*)%s*(.*)$')
  if not subcommands[name] then
    return warn('Usage: :Promptassay ' .. table.concat(M.names, '|'))
  end
  local client, bufnr = M.target()
  if not client then
    return warn(server.why_not_attached())
  end
  subcommands[name](client, bufnr, rest ~= '' and rest or nil)
end

return M
