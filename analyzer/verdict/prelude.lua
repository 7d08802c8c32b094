-- The names that rules see. Every expression is compiled as function(_ENV), so a scope is a table
-- whose missing names are computed on first use, or else looked up in the scope around it.
local declarations, of_any_event, definitions = ...

local unknown = 0 / 0

local inherited = { __index = of_any_event }
for _, fields in pairs(declarations) do
  if fields ~= of_any_event then setmetatable(fields, inherited) end
end

local function lookup(computed, outer)
  return {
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
  }
end

local function scope(values, computed, outer) return setmetatable(values, lookup(computed, outer)) end

local none = {}

return function(given, events, facts, environment)
  local names = setmetatable(given, {
    __index = function(_, name) error("unknown name '" .. tostring(name) .. "'", 0) end,
  })
  local job = scope({}, definitions, names)

  local by_kind, lookups = {}, {}
  for _, event in ipairs(events) do
    local kind = event.kind
    if by_kind[kind] == nil then by_kind[kind], lookups[kind] = {}, lookup(declarations[kind], job) end
    event.exists = true
    event.event = event
    table.insert(by_kind[kind], setmetatable(event, lookups[kind]))
  end

  local function blank(kind)
    return scope({ kind = kind, exists = false, position = unknown, frames = {} }, declarations[kind], job)
  end

  local function of_kind(kind)
    if declarations[kind] == nil then error("unknown event '" .. tostring(kind) .. "'", 0) end
    return by_kind[kind] or none
  end

  local function find(kind, test, backwards)
    local list = of_kind(kind)
    for i = backwards and #list or 1, backwards and 1 or #list, backwards and -1 or 1 do
      if test == nil or test(list[i]) then return list[i] end
    end
  end

  function names.all(kind, test)
    local list, found = of_kind(kind), {}
    for i = 1, #list do
      if test == nil or test(list[i]) then found[#found + 1] = list[i] end
    end
    return found
  end

  function names.count(kind, test) return #names.all(kind, test) end
  function names.seen(kind, test) return find(kind, test) ~= nil end
  function names.first(kind, test) return find(kind, test) or blank(kind) end
  function names.last(kind, test) return find(kind, test, true) or blank(kind) end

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

  -- This spares each use of these names a call.
  for name, value in pairs(names) do
    if definitions[name] == nil then job[name] = value end
  end

  -- The scope of one rule for one event.
  return function(position, lets, values)
    local outer = events[position] or job
    return setmetatable(values, next(lets) and lookup(lets, outer) or { __index = outer })
  end
end
