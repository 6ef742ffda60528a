local diff = require('promptassay.diff')
local lens = require('promptassay.lens')
local requests = require('promptassay.requests')
local results = require('promptassay.results')
local server = require('promptassay.server')

local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

---@type vim.lsp.Config
return {
  cmd = { 'promptassay', 'serve', '--stdio' },

  -- The server finds each file's workspace itself. With no root, one client serves every buffer,
  -- so a prompt and its tests are never split between two.
  root_dir = function(bufnr, start)
    if server.wants(bufnr) then
      start(nil)
    end
  end,

  commands = {
    ['promptassay.blame'] = requests.execute_and_show_hints,
    ['promptassay.dismiss'] = requests.execute_and_save,
    ['promptassay.draftTests'] = requests.execute_and_save,
    ['promptassay.showResults'] = function(command, context)
      results.open(assert(vim.lsp.get_client_by_id(context.client_id)), command.arguments[1].uri, true)
    end,
  },

  capabilities = {
    -- Neovim takes versioned edits, and does not say so.
    workspace = { codeLens = { refreshSupport = true }, workspaceEdit = { documentChanges = true } },
    experimental = { promptassay = { status = true, confirmEdits = true } },
  },
  handlers = {
    ['promptassay/confirmEdit'] = diff.on_confirm_edit,
    ['promptassay/evaluation'] = results.on_evaluation,
    ['promptassay/optimization'] = results.on_optimization,
    ['promptassay/status'] = require('promptassay.status').on_status,
    ['window/showMessageRequest'] = require('promptassay.asking').on_question,
    ['workspace/codeLens/refresh'] = lens.on_refresh,
    -- Neovim 0.11 ends each message with a line break, so that even a short one needs a keypress.
    ['window/showMessage'] = function(_, params)
      if params.message == diff.read and #params.message > vim.v.echospace then
        return -- it stood above the diff, and is not worth a keypress again
      end
      vim.notify(params.message, LEVELS[params.type] or vim.log.levels.INFO, { title = 'promptassay' })
    end,
    -- Neovim prints an edit's label. With the server's summary after it, that needs a keypress.
    ['workspace/applyEdit'] = function(err, params, context)
      if requests.is_outdated(params.edit) then
        return { applied = false, failureReason = 'The buffer has changed.' }
      end
      return vim.lsp.handlers['workspace/applyEdit'](err, { edit = params.edit }, context)
    end,
  },
}
