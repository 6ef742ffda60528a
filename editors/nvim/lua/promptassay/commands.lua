-- The subcommands of :Promptassay. The server shows their results and applies their edits.

local M = {}

local function warn(message)
  vim.notify(message, vim.log.levels.WARN)
end

local function request(client, bufnr, command, arguments, on_result)
  client:request('workspace/executeCommand', { command = command, arguments = arguments }, function(err, result)
    if err then
      vim.notify('promptassay: ' .. err.message, vim.log.levels.ERROR)
    elseif result and on_result then
      on_result(result)
    end
  end, bufnr)
end

local function execute(client, bufnr, name, arguments, on_result)
  arguments.uri = vim.uri_from_bufnr(bufnr)
  request(client, bufnr, 'promptassay.' .. name, { arguments }, on_result)
end

--- CI reads the settings and the tests from disk.
local function save_changed(change)
  if change.applied and change.uri then
    vim.api.nvim_buf_call(vim.uri_to_bufnr(change.uri), function()
      local saved, why = pcall(vim.cmd, 'silent update')
      if not saved then
        warn('promptassay: ' .. why)
      end
    end)
  end
end

--- For a code action or a lens whose command changes another file than the prompt.
function M.execute_and_save(command, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  request(client, context.bufnr, command.command, command.arguments, save_changed)
end

--- Neovim's inlay hints are off until they are asked for.
function M.execute_and_show_hints(command, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  request(client, context.bufnr, command.command, command.arguments, function()
    if vim.api.nvim_buf_is_loaded(context.bufnr) then
      vim.lsp.inlay_hint.enable(true, { bufnr = context.bufnr })
    end
  end)
end

--- The ids of the findings that hold the cursor or, failing that, touch its line.
local function findings_at_cursor(bufnr)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local under, on_line = {}, {}
  for _, found in ipairs(vim.diagnostic.get(bufnr, { lnum = row - 1 })) do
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

function subcommands.rewrite(client, bufnr, focus)
  execute(client, bufnr, 'rewriteFromEvaluation', { focus = focus })
end

--- Unless the cursor singles out a finding, the server asks which one is meant.
function subcommands.iterate(client, bufnr)
  local ids = findings_at_cursor(bufnr)
  execute(client, bufnr, 'iterate', { improvementId = #ids == 1 and ids[1] or nil })
end

--- With nothing named, the server asks.
function subcommands.compare(client, bufnr, others)
  execute(client, bufnr, 'compare', { against = others and vim.split(others, '%s+') })
end

function subcommands.optimize(client, bufnr, rounds)
  execute(client, bufnr, 'optimize', { rounds = tonumber(rounds) or rounds })
end

function subcommands.shorten(client, bufnr)
  execute(client, bufnr, 'optimize', { shorten = true })
end

function subcommands.blame(client, bufnr)
  M.execute_and_show_hints(
    { command = 'promptassay.blame', arguments = { { uri = vim.uri_from_bufnr(bufnr) } } },
    { client_id = client.id, bufnr = bufnr }
  )
end

function subcommands.draft(client, bufnr)
  execute(client, bufnr, 'draftTests', {}, save_changed)
end

--- Unless a case is named, the server takes the one at the cursor, or the first.
function subcommands.preview(client, bufnr, case)
  local position = vim.lsp.util.make_position_params(0, client.offset_encoding).position
  execute(client, bufnr, 'preview', { case = case, position = position })
end

function subcommands.report(client, bufnr)
  execute(client, bufnr, 'showReport', {})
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

--- Every run reports progress, whether a save, a code action or a command began it.
function subcommands.cancel(client)
  local tokens = vim.tbl_keys(client.progress.pending)
  for _, token in ipairs(tokens) do
    client:notify('window/workDoneProgress/cancel', { token = token })
  end
  vim.notify(#tokens > 0 and 'Cancelled.' or 'Nothing is running.')
end

local names = vim.tbl_keys(subcommands)
table.sort(names)

function M.run(line)
  local name, rest = vim.trim(line):match('^(%S*)%s*(.*)$')
  if not subcommands[name] then
    return warn('Usage: :Promptassay ' .. table.concat(names, '|'))
  end
  local bufnr = vim.api.nvim_get_current_buf()
  local client = vim.lsp.get_clients({ name = 'promptassay', bufnr = bufnr })[1]
  if not client then
    return warn(require('promptassay.server').why_not_attached())
  end
  subcommands[name](client, bufnr, rest ~= '' and rest or nil)
end

function M.complete(lead, line)
  local past_the_name = line:match('P%a*%s+%S+%s')
  return vim.tbl_filter(function(name)
    return not past_the_name and vim.startswith(name, lead)
  end, names)
end

return M
