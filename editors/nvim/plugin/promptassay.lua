if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('promptassay needs Neovim 0.11 or newer.', vim.log.levels.WARN)
  return
end

-- A buffer without a filetype gets no server. These give way to any other rule.
local function unless_known(filetype)
  return { filetype, { priority = -math.huge } }
end

vim.filetype.add({
  extension = { prompt = 'prompt' },
  pattern = {
    ['.*%.prompty'] = unless_known('prompty'),
    ['.*%.mdc'] = unless_known('markdown'),
    ['%.cursorrules'] = unless_known('markdown'),
    ['.*%.j2'] = unless_known('jinja'),
    ['.*%.jinja2'] = unless_known('jinja'),
  },
})

for name, link in pairs({
  Added = 'Added',
  Bad = 'DiagnosticError',
  Frame = 'LineNr',
  Good = 'DiagnosticOk',
  Key = 'Special',
  Lens = 'Comment',
  Muted = 'Comment',
  Note = 'DiagnosticInfo',
  Removed = 'Removed',
  Title = 'Title',
  Warning = 'DiagnosticWarn',
}) do
  vim.api.nvim_set_hl(0, 'Promptassay' .. name, { link = link, default = true })
end

vim.api.nvim_create_user_command('Promptassay', function(call)
  require('promptassay.commands').run(call.args)
end, {
  nargs = '*',
  desc = 'Evaluate, compare, rewrite, optimise or blame the prompt',
  complete = function(lead, line, cursor)
    return require('promptassay.completion').complete(lead, line:sub(1, cursor))
  end,
})

-- These are autocommands and not `on_attach`, which a user's own config would replace.
local group = vim.api.nvim_create_augroup('promptassay', {})

vim.api.nvim_create_autocmd('FileType', {
  group = group,
  callback = function(event)
    require('promptassay.server').warn_if_missing(event.buf)
  end,
})

vim.api.nvim_create_autocmd({ 'LspAttach', 'LspDetach' }, {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'promptassay' then
      local lens = require('promptassay.lens')
      if event.event == 'LspAttach' then
        lens.attach(client, event.buf)
      else
        lens.clear(event.buf)
      end
    end
  end,
})
