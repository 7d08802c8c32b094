-- The names that rules see. Every expression is compiled as function(_ENV), so a scope is a table
-- whose missing names are computed on first use, or else looked up in the scope around it.
local declarations, of_any_event, definitions = ...

local unknown = 0 / 0

local inherited = { __index = of_any_event }
for _, fields in pairs(declarations) do
  if fields ~= of_any_event then setmetatable(fields, inherited) end
end

local function scope(values, computed, outer)
  return setmetatable(values, {
    __index = function(self, name)
      local compute = computed[name]
      if compute == nil then return outer[name] end
      if type(compute) == "string" then
        compute = assert(load(compute, "=expression", "t"))
        computed[name] = compute
      end
      local value = compute(self)
      self[name] = value
      return value
    end,
  })
end

return function(given, events, facts, environment)
  local names = setmetatable(given, {
    __index = function(_, name) error("unknown name '" .. tostring(name) .. "'", 0) end,
  })
  local job = scope({}, definitions, names)

  local by_kind = {}
  for _, event in ipairs(events) do
    scope(event, declarations[event.kind], job)
    event.exists = true
    event.event = event
    by_kind[event.kind] = by_kind[event.kind] or {}
    table.insert(by_kind[event.kind], event)
  end

  local function blank(kind)
    return scope({ kind = kind, exists = false, position = unknown, frames = {} }, declarations[kind], job)
  end

  function names.all(kind, test)
    if declarations[kind] == nil then error("unknown event '" .. tostring(kind) .. "'", 0) end
    local found = {}
    for _, event in ipairs(by_kind[kind] or {}) do
      if test == nil or test(event) then found[#found + 1] = event end
    end
    return found
  end

  function names.count(kind, test) return #names.all(kind, test) end
  function names.seen(kind, test) return names.count(kind, test) > 0 end
  function names.first(kind, test) return names.all(kind, test)[1] or blank(kind) end

  function names.last(kind, test)
    local found = names.all(kind, test)
    return found[#found] or blank(kind)
  end

  function names.largest(kind, field, test)
    local best
    for _, event in ipairs(names.all(kind, test)) do
      if event[field] == event[field] and (best == nil or event[field] > best[field]) then best = event end
    end
    return best or blank(kind)
  end

  function names.sum(kind, field, test)
    local total = 0
    for _, event in ipairs(names.all(kind, test)) do
      if event[field] == event[field] then total = total + event[field] end
    end
    return total
  end

  names.unknown = unknown
  function names.known(value) return value ~= nil and value == value and value ~= "" end

  function names.either(...)
    local values = table.pack(...)
    for i = 1, values.n - 1 do
      if names.known(values[i]) then return values[i] end
    end
    return values[values.n]
  end

  function names.one_of(value, ...)
    for _, candidate in ipairs({ ... }) do
      if value == candidate then return true end
    end
    return false
  end

  function names.fact(key) return facts[key] end
  function names.variable(name) return environment[name] or "" end

  names.KiB, names.MiB, names.GiB = 2 ^ 10, 2 ^ 20, 2 ^ 30

  -- The scope of one rule for one event.
  return function(position, lets, values) return scope(values, lets, events[position] or job) end
end
