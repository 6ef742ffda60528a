-- Answers a request of the server with what the user chooses.

local M = {}

--- Not while the user types, as their keys would answer.
local function when_idle(callback)
  if vim.fn.mode(1) == 'n' and vim.fn.getcmdwintype() == '' then
    return callback()
  end
  vim.api.nvim_create_autocmd('SafeState', {
    once = true,
    callback = vim.schedule_wrap(function()
      when_idle(callback)
    end),
  })
end

--- Neovim runs the handler of a request in a coroutine, and responds when that ends.
---@param ask fun(params: table, answer: fun(result: any))
---@return lsp.Handler
function M.handler(ask)
  return function(_, params)
    local waiting = coroutine.running()
    local function answer(result)
      coroutine.resume(waiting, result)
    end
    vim.schedule(function()
      when_idle(function()
        ask(params, answer)
      end)
    end)
    return coroutine.yield()
  end
end

--- Of things that have a `title`.
function M.select(prompt, items, on_choice)
  local function title(item)
    return item.title
  end
  vim.ui.select(items, { prompt = prompt, kind = 'promptassay', format_item = title }, on_choice)
end

M.on_question = M.handler(function(params, answer)
  M.select(params.message, params.actions, function(chosen)
    answer(chosen or vim.NIL)
  end)
end)

return M
