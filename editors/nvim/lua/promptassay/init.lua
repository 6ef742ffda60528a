-- What a config may call. See :help promptassay-statusline.

local M = {}

---@param bufnr? integer The current buffer by default.
---@return { state: 'none'|'running'|'pass'|'fail'|'error', text: string, detail: string }?
function M.status(bufnr)
  return require('promptassay.status').of(bufnr or 0)
end

---@param bufnr? integer The current buffer by default.
---@return string # Empty unless the buffer is a prompt or its tests.
function M.statusline(bufnr)
  return (M.status(bufnr) or {}).text or ''
end

return M
