-- The results buffer. The server writes its lines, and says what each leads to.

local asking = require('promptassay.asking')
local requests = require('promptassay.requests')
local scratch = require('promptassay.scratch')

local M = {}

local namespace = vim.api.nvim_create_namespace('promptassay.results')
local NONE = {
  apply = 'There is no fix to apply.',
  iterate = 'There is no finding to iterate on.',
  rewrite = 'There is no finding to rewrite from.',
}

--- The one buffer, while it is open.
---@type { bufnr: integer, bar: string, client: vim.lsp.Client, prompt: string, lines: table[] }?
local view
--- Only the answer to the last request is drawn.
local asked = 0

local function window_of(bufnr)
  local window = vim.fn.bufwinid(bufnr)
  return window ~= -1 and window or nil
end

local function draw(lines)
  if vim.deep_equal(lines, view.lines) then
    return
  end
  view.lines = lines
  local texts, marks = {}, {}
  for row, line in ipairs(lines) do
    texts[row] = ''
    for _, part in ipairs(line.parts) do
      local start = #texts[row]
      texts[row] = texts[row] .. part.text
      if part.style then
        local group = 'Promptassay' .. part.style:gsub('^.', string.upper)
        table.insert(marks, { row - 1, start, { end_col = #texts[row], hl_group = group } })
      end
    end
  end
  vim.api.nvim_buf_clear_namespace(view.bufnr, namespace, 0, -1)
  scratch.fill(view.bufnr, texts)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(view.bufnr, namespace, unpack(mark))
  end
end

local function fetch(client, uri, on_results)
  requests.send(client, requests.command('showResults', uri, { show = false }), on_results)
end

local function refresh()
  if not view or view.client:is_stopped() then
    return
  end
  asked = asked + 1
  local number = asked
  fetch(view.client, view.prompt, function(results)
    if view and number == asked then
      draw(results.lines)
    end
  end)
end

local function perform(client, action)
  if action.edit and requests.is_outdated(action.edit) then
    vim.notify('The prompt has just changed. Try again.', vim.log.levels.WARN)
  elseif action.edit then
    vim.lsp.util.apply_workspace_edit(action.edit, client.offset_encoding)
  else
    requests.send(client, action.command)
  end
end

--- The cursor's line decides. If it has no such action, those of the other lines are offered.
local function act(name)
  local client, own = view.client, vim.tbl_get(view.lines, vim.fn.line('.'), 'actions', name)
  if own then
    return perform(client, own)
  end
  local offered = {}
  for _, line in ipairs(view.lines) do
    local action = vim.tbl_get(line, 'actions', name)
    local function is_same(other)
      return vim.deep_equal(other, action)
    end
    if action and not vim.iter(offered):any(is_same) then
      table.insert(offered, action)
    end
  end
  if #offered == 0 then
    return vim.notify(NONE[name])
  end
  asking.select('Which one?', offered, function(chosen)
    if chosen then
      perform(client, chosen)
    end
  end)
end

local function jump()
  local location = vim.tbl_get(view.lines, vim.fn.line('.'), 'location')
  if not location then
    return vim.notify('This line leads nowhere.')
  end
  local encoding = view.client.offset_encoding
  local previous = vim.fn.win_getid(vim.fn.winnr('#'))
  local is_ordinary = previous ~= 0 and vim.bo[vim.api.nvim_win_get_buf(previous)].buftype == ''
  local window = window_of(vim.uri_to_bufnr(location.uri)) or is_ordinary and previous
  if window then
    vim.api.nvim_set_current_win(window)
  else
    vim.cmd('aboveleft split')
  end
  vim.lsp.util.show_document(location, encoding, { focus = true })
end

local function create()
  local bufnr = scratch.create('results', {})
  local function acting(name)
    return function()
      act(name)
    end
  end
  local bar = scratch.keys(bufnr, {
    { 'a', 'apply fix', acting('apply') },
    { 'i', 'iterate', acting('iterate') },
    { 'r', 'rewrite', acting('rewrite') },
    { '<CR>', 'go to line', jump },
    { 'q', 'close', '<Cmd>bwipeout<CR>' },
  })

  local group = vim.api.nvim_create_augroup('promptassay.results', {})
  local function on(event, options, callback)
    vim.api.nvim_create_autocmd(event, vim.tbl_extend('error', options, { group = group, callback = callback }))
  end
  on('User', { pattern = 'PromptassayStatus' }, refresh)
  on('WinEnter', { buffer = bufnr }, refresh)
  on('DiagnosticChanged', {}, function(event)
    if vim.uri_from_bufnr(event.buf) == view.prompt then
      refresh()
    end
  end)
  on('BufUnload', { buffer = bufnr }, function()
    view = nil
    vim.api.nvim_del_augroup_by_id(group)
  end)
  return { bufnr = bufnr, bar = bar, lines = {} }
end

local function show()
  local window = vim.api.nvim_open_win(view.bufnr, false, {
    split = 'below',
    win = -1,
    height = math.floor(vim.o.lines * 0.55),
  })
  scratch.as_prose(window)
  vim.wo[window][0].breakindentopt, vim.wo[window][0].winbar = 'shift:2', view.bar
  vim.bo[view.bufnr].filetype = 'promptassay-results'
  return window
end

--- @param uri string Of a prompt or of its tests.
function M.open(client, uri, focus)
  fetch(client, uri, function(results)
    if vim.fn.getcmdwintype() ~= '' then
      return
    end
    view = view or create()
    view.client, view.prompt, asked = client, results.prompt, asked + 1
    draw(results.lines)
    local window = window_of(view.bufnr) or show()
    vim.api.nvim_win_set_cursor(window, { 1, 0 })
    if focus then
      vim.api.nvim_set_current_win(window)
    end
    refresh() -- what was announced while the buffer was not yet there
  end)
end

--- The client and the prompt's buffer, if `bufnr` shows results. The prompt may not be open.
function M.subject_of(bufnr)
  if view and view.bufnr == bufnr and not view.client:is_stopped() then
    return view.client, vim.uri_to_bufnr(view.prompt)
  end
end

local function open_or_refresh(should_open, params, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if client and should_open then
    M.open(client, params.uri, false)
  else
    refresh()
  end
end

--- A comparison has more to say than a lens can hold.
function M.on_evaluation(_, params, context)
  open_or_refresh(params.evaluation.type == 'compare', params, context)
end

--- The buffer opens as the run starts, and gains a line with each round.
function M.on_optimization(_, params, context)
  local state = params.optimization
  open_or_refresh(not (state.rounds or state.reason), params, context)
end

return M
