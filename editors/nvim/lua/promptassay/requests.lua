-- Sends the server's commands. The server shows their messages and applies their edits.

local M = {}

---@param command lsp.Command
function M.send(client, command, on_result)
  local params = { command = command.command, arguments = command.arguments }
  client:request('workspace/executeCommand', params, function(err, result)
    if err then
      vim.notify('promptassay: ' .. err.message, vim.log.levels.ERROR)
    elseif result and on_result then
      on_result(result)
    end
  end)
end

--- Neovim checks no edit for a buffer's first version, and calls one that it skips applied.
function M.is_outdated(edit)
  return vim.iter(edit.documentChanges or {}):any(function(change)
    local version = vim.tbl_get(change, 'textDocument', 'version')
    return type(version) == 'number' and vim.lsp.util.buf_versions[vim.uri_to_bufnr(change.textDocument.uri)] > version
  end)
end

---@return lsp.Command
function M.command(name, uri, arguments)
  return { command = 'promptassay.' .. name, arguments = { vim.tbl_extend('force', arguments or {}, { uri = uri }) } }
end

--- For a command that changes another file than the prompt. CI reads the settings and the tests from disk.
function M.execute_and_save(command, context)
  M.send(assert(vim.lsp.get_client_by_id(context.client_id)), command, function(change)
    if change.applied and change.uri then
      vim.api.nvim_buf_call(vim.uri_to_bufnr(change.uri), function()
        local saved, why = pcall(vim.cmd, 'silent update')
        if not saved then
          vim.notify('promptassay: ' .. why, vim.log.levels.WARN)
        end
      end)
    end
  end)
end

--- Neovim's inlay hints are off until they are asked for.
function M.execute_and_show_hints(command, context)
  M.send(assert(vim.lsp.get_client_by_id(context.client_id)), command, function()
    if vim.api.nvim_buf_is_loaded(context.bufnr) then
      vim.lsp.inlay_hint.enable(true, { bufnr = context.bufnr })
    end
  end)
end

return M
