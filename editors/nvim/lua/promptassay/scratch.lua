-- Buffers that show the server's text, and can neither be edited nor run anything that it holds.

local M = {}

function M.fill(bufnr, lines)
  vim.bo[bufnr].modifiable = true
  vim.api.nvim_buf_set_lines(bufnr, 0, -1, true, lines)
  vim.bo[bufnr].modifiable = false
end

--- It goes with its last window.
function M.create(name, lines)
  local bufnr = vim.api.nvim_create_buf(false, true)
  vim.bo[bufnr].bufhidden, vim.bo[bufnr].modeline, vim.bo[bufnr].undolevels = 'wipe', false, -1
  if not pcall(vim.api.nvim_buf_set_name, bufnr, 'promptassay://' .. name) then
    vim.api.nvim_buf_set_name(bufnr, ('promptassay://%s (%d)'):format(name, bufnr))
  end
  M.fill(bufnr, lines)
  return bufnr
end

--- Sets the options for this buffer only, so that a file opened in the window has the user's own.
function M.as_prose(window)
  local options = vim.wo[window][0]
  options.number, options.relativenumber, options.list, options.spell = false, false, false, false
  options.signcolumn, options.foldcolumn, options.colorcolumn = 'no', '0', ''
  options.wrap, options.linebreak, options.breakindent = true, true, true
end

--- Binds each `{ key, description, action }`, and returns a 'winbar' that lists them.
function M.keys(bufnr, keys)
  local listed = {}
  for _, entry in ipairs(keys) do
    local key, description, action = unpack(entry)
    vim.keymap.set('n', key, action, { buffer = bufnr, nowait = true, desc = 'promptassay: ' .. description })
    table.insert(listed, ('%%#PromptassayKey#%s%%* %s'):format(key == '<CR>' and 'Enter' or key, description))
  end
  return table.concat(listed, '   ')
end

return M
