-- :checkhealth promptassay. No model is called.

local server = require('promptassay.server')

local M = {}

local health = vim.health
local PATIENCE_MS = 10000

local function check_program()
  local missing, cmd = server.missing_program(), vim.lsp.config.promptassay.cmd
  if missing then
    return health.error(missing, 'In a clone of promptassay, run `pipx install .`')
  elseif type(cmd) ~= 'table' then
    return health.info('`cmd` is a function, so the program was not checked.')
  end
  -- Up to `serve`, as the program may be one such as `uv run promptassay`.
  local program = vim.list_slice(cmd, 1, vim.fn.index(cmd, 'serve') > 0 and vim.fn.index(cmd, 'serve') or 1)
  local shown = table.concat(program, ' ')
  local ran = vim.system(vim.list_extend(program, { '--version' }), { text = true }):wait(PATIENCE_MS)
  if ran and ran.code == 0 then
    health.ok(('%s (%s)'):format(vim.trim(ran.stdout), vim.fn.exepath(cmd[1])))
    health.info(('`%s models` shows which models are set, and whether they answer.'):format(shown))
  else
    health.error(('`%s --version` failed. %s'):format(shown, vim.trim(ran and ran.stderr or '')))
  end
end

local function check_client()
  local client = vim.lsp.get_clients({ name = 'promptassay' })[1]
  -- Neovim 0.11.0 and 0.11.1 have no is_enabled.
  if not client and vim.lsp.is_enabled and not vim.lsp.is_enabled('promptassay') then
    return health.error('The server is not enabled.', "Add vim.lsp.enable('promptassay') to init.lua.")
  elseif not client then
    return health.info('The server is not running. It starts when you open a prompt.')
  end
  local known = vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands') or {}
  if vim.list_contains(known, 'promptassay.showResults') then
    health.ok('The server is running.')
  else
    health.warn('The server is older than this plugin.', 'In the clone, run `pipx install --force .`')
  end
  for bufnr in pairs(client.attached_buffers) do
    local status = require('promptassay.status').of(bufnr)
    if status then
      local file = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(bufnr), ':~:.')
      if status.state == 'error' then
        health.warn(('%s: %s'):format(file, status.text), status.detail)
      else
        health.info(('%s: %s'):format(file, status.text))
      end
    end
  end
end

function M.check()
  health.start('promptassay')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('promptassay needs Neovim 0.11 or newer.')
  end
  health.ok('Neovim ' .. tostring(vim.version()))
  check_program()
  check_client()
  health.info('The log is ' .. vim.lsp.log.get_filename())
end

return M
