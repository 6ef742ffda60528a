-- Draws the server's code lenses above the first line.
--
-- They change when a run ends, not only when the text does. Neovim's own display misses that:
-- 0.11 has no refresh request, and 0.12 ignores it once the buffer has been edited.

local M = {}

local namespace = vim.api.nvim_create_namespace('promptassay.lens')

function M.clear(bufnr)
  vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
end

--- A window shows a line above the first only when it is scrolled up to it.
local function reveal(bufnr)
  for _, window in ipairs(vim.fn.win_findbuf(bufnr)) do
    vim.api.nvim_win_call(window, function()
      if vim.fn.line('w0') == 1 then
        vim.fn.winrestview({ topfill = 1 })
      end
    end)
  end
end

local function draw(bufnr, lenses)
  M.clear(bufnr)
  if #lenses == 0 then
    return
  end
  local titles = vim.tbl_map(function(lens)
    return (lens.command.title:gsub('%s+', ' '))
  end, lenses)
  vim.api.nvim_buf_set_extmark(bufnr, namespace, 0, 0, {
    virt_lines = { { { table.concat(titles, ' | '), 'PromptassayLens' } } },
    virt_lines_above = true,
    right_gravity = false,
  })
  reveal(bufnr)
end

local function refresh(client, bufnr)
  local params = { textDocument = vim.lsp.util.make_text_document_params(bufnr) }
  client:request('textDocument/codeLens', params, function(err, lenses)
    if err or not vim.api.nvim_buf_is_loaded(bufnr) then
      return
    end
    draw(bufnr, lenses or {})
    if not vim.lsp.codelens.enable then
      -- In 0.11, vim.lsp.codelens.run() knows only the lenses that were saved.
      vim.lsp.codelens.save(lenses, bufnr, client.id)
    end
  end, bufnr)
end

function M.attach(client, bufnr)
  if vim.lsp.codelens.enable then
    -- Where the user has lenses on everywhere, these would show twice.
    vim.lsp.codelens.enable(false, { client_id = client.id })
  end
  vim.api.nvim_create_autocmd({ 'BufWinEnter', 'WinScrolled' }, {
    group = vim.api.nvim_create_augroup('promptassay.lens.' .. bufnr, {}),
    buffer = bufnr,
    callback = function()
      -- Only with the cursor on the first line, so that CTRL-E still scrolls past the lens.
      if vim.fn.line('.') == 1 then
        reveal(bufnr)
      end
    end,
  })
  refresh(client, bufnr)
end

function M.on_refresh(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for bufnr in pairs(client and client.attached_buffers or {}) do
    refresh(client, bufnr)
  end
  return vim.NIL
end

return M
