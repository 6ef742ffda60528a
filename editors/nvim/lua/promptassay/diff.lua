-- Shows a new text beside the prompt, and tells the server whether the user takes it.

local asking = require('promptassay.asking')
local scratch = require('promptassay.scratch')

local M = {}

--- The summary of the last text that was accepted.
M.read = nil

local function lines_of(text)
  return vim.split((text:gsub('^\239\187\191', ''):gsub('\r?\n$', '')), '\r?\n')
end

--- In a tab page of its own. Closing any part of it discards.
local function show(params, answer)
  local prompt, origin = vim.uri_to_bufnr(params.uri), vim.api.nvim_get_current_win()
  vim.fn.bufload(prompt)
  local name = vim.fs.basename(vim.uri_to_fname(params.uri))
  local old = scratch.create(name .. ' (now)', vim.api.nvim_buf_get_lines(prompt, 0, -1, true))
  local new = scratch.create(('%s (v%d)'):format(name, params.version), lines_of(params.text))
  local summary = scratch.create('summary', lines_of(params.summary))

  local group = vim.api.nvim_create_augroup('promptassay.diff.' .. new, {})
  local answered = false
  local function finish(accepted)
    if answered then
      return
    end
    answered = true
    vim.api.nvim_del_augroup_by_id(group)
    for _, bufnr in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_valid, { summary, old, new })) do
      vim.api.nvim_buf_delete(bufnr, { force = true })
    end
    pcall(vim.api.nvim_set_current_win, origin)
    M.read = accepted and params.summary or nil
    answer(accepted)
  end
  local function finishing(accepted)
    return function()
      finish(accepted)
    end
  end
  local bar
  for _, bufnr in ipairs({ summary, old, new }) do
    bar = scratch.keys(bufnr, { { 'a', 'accept', finishing(true) }, { 'q', 'discard', finishing(false) } })
    local discard = vim.schedule_wrap(finishing(false))
    vim.api.nvim_create_autocmd('BufUnload', { group = group, buffer = bufnr, callback = discard })
  end

  vim.cmd('tab sbuffer ' .. old)
  local left = vim.api.nvim_get_current_win()
  local right = vim.api.nvim_open_win(new, true, { split = 'right' })
  local top = vim.api.nvim_open_win(summary, false, { split = 'above', win = -1 })
  scratch.as_prose(top)
  vim.wo[top][0].winbar = bar
  vim.api.nvim_win_set_height(top, vim.api.nvim_win_text_height(top, {}).all + 1)
  for window, title in pairs({ [left] = 'Now', [right] = ('Proposed (v%d)'):format(params.version) }) do
    vim.api.nvim_win_call(window, vim.cmd.diffthis)
    local options = vim.wo[window][0]
    options.winbar, options.foldcolumn = title, '0'
    options.wrap, options.linebreak = true, true -- a prompt's lines are long
    vim.bo[vim.api.nvim_win_get_buf(window)].syntax = vim.bo[prompt].filetype
  end
end

M.on_confirm_edit = asking.handler(show)

return M
