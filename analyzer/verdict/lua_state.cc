#include "analyzer/verdict/lua_state.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "lib/os/units.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_bytes = 48 * os::mib;
constexpr int most_steps = 20'000'000;
constexpr std::size_t most_patterns = 4096;

void push_text(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

// Lua raises its errors with longjmp, so in a function that it calls, nothing with a destructor may
// be on the stack across a call back into Lua.
template <auto describe>
int number_as_text(lua_State* lua) {
  thread_local std::string text;
  text = describe(luaL_checknumber(lua, 1));
  push_text(lua, text);
  return 1;
}

std::string hex_text(double number) {
  const bool fits = number >= 0 && number < 0x1p64;
  return fits ? fmt::format("{:#x}", static_cast<std::uint64_t>(number)) : "an unknown address";
}

std::string signal_text(double number) {
  return number >= 1 && number <= 64 ? signal_name(static_cast<int>(number)) : "";
}

int to_number(lua_State* lua) {
  lua_pushnumber(lua, parse_number(luaL_checkstring(lua, 1)).value_or(NAN));
  return 1;
}

}  // namespace

void* LuaState::allocate(void* limits, void* block, std::size_t old_size, std::size_t size) {
  Limits& state = *static_cast<Limits*>(limits);
  const std::size_t others = state.bytes_in_use - (block != nullptr ? old_size : 0);
  // Outside a call there is nothing to catch the error, and what is allocated is ours.
  if (state.in_call && size > 0 && size > most_bytes - std::min(others, most_bytes)) return nullptr;
  state.bytes_in_use = others + size;
  if (size != 0) return std::realloc(block, size);
  std::free(block);
  return nullptr;
}

// capture(text, pattern) gives the first group, or the whole match, or "". The upvalue says whether
// to give only true or false instead.
int LuaState::capture(lua_State* lua) {
  std::size_t size = 0;
  const char* text = luaL_checklstring(lua, 1, &size);
  const char* source = luaL_checkstring(lua, 2);
  auto& patterns = *static_cast<Patterns*>(lua_touserdata(lua, lua_upvalueindex(1)));
  if (patterns.size() > most_patterns) patterns.clear();
  auto& pattern = patterns[source];
  if (!pattern) pattern = std::make_unique<RE2>(expand_pattern(source), pattern_options());
  if (!pattern->ok()) return luaL_error(lua, "bad pattern: %s", pattern->error().c_str());

  std::array<re2::StringPiece, 2> groups;
  const int count = pattern->NumberOfCapturingGroups() > 0 ? 2 : 1;
  const bool found = pattern->Match({text, size}, 0, size, RE2::UNANCHORED, groups.data(), count);
  if (lua_toboolean(lua, lua_upvalueindex(2)) != 0) {
    lua_pushboolean(lua, found ? 1 : 0);
  } else {
    push_text(lua,
              found ? std::string_view(groups[count - 1].data(), groups[count - 1].size()) : "");
  }
  return 1;
}

LuaState::LuaState()
    : limits_(std::make_unique<Limits>()),
      patterns_(std::make_unique<Patterns>()),
      state_(lua_newstate(allocate, limits_.get()), lua_close) {
  if (!state_) throw std::bad_alloc();
  // For the prelude. Rules see only the library, and strings get no methods: Lua's own patterns
  // can take for ever in one step.
  luaL_requiref(get(), LUA_GNAME, luaopen_base, 1);
  luaL_requiref(get(), LUA_TABLIBNAME, luaopen_table, 1);
  luaL_requiref(get(), LUA_MATHLIBNAME, luaopen_math, 1);
  lua_settop(get(), 0);
}

void LuaState::call(int argument_count, const Place& place) {
  lua_sethook(
      get(),
      [](lua_State* lua, lua_Debug* /*where*/) { luaL_error(lua, "it takes too many steps"); },
      LUA_MASKCOUNT, most_steps);
  limits_->in_call = true;
  const int status = lua_pcall(get(), argument_count, 1, 0);
  limits_->in_call = false;
  throw_if_failed(status, place);
}

void LuaState::load(std::string_view code, const char* name, const Place& place) {
  throw_if_failed(luaL_loadbufferx(get(), code.data(), code.size(), name, "t"), place);
}

void LuaState::throw_if_failed(int status, const Place& place) const {
  if (status == LUA_OK) return;
  const char* text = lua_tostring(get(), -1);
  const std::string problem = text != nullptr ? text : "it failed";
  lua_pop(get(), 1);
  throw RuleError(place, problem);
}

void LuaState::push_library() {
  lua_State* lua = get();
  constexpr std::array<luaL_Reg, 6> functions{{{"size", number_as_text<format_size>},
                                               {"number", number_as_text<format_number>},
                                               {"hex", number_as_text<hex_text>},
                                               {"signal_name", number_as_text<signal_text>},
                                               {"to_number", to_number},
                                               {nullptr, nullptr}}};
  lua_newtable(lua);
  luaL_setfuncs(lua, functions.data(), 0);
  for (const char* name : {"math", "ipairs"}) {
    lua_getglobal(lua, name);
    lua_setfield(lua, -2, name);
  }
  for (const bool only_test : {false, true}) {
    lua_pushlightuserdata(lua, patterns_.get());
    lua_pushboolean(lua, only_test ? 1 : 0);
    lua_pushcclosure(lua, capture, 2);
    lua_setfield(lua, -2, only_test ? "matches" : "capture");
  }
}

void LuaState::push(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    push_text(get(), *text);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    lua_pushboolean(get(), *flag ? 1 : 0);
  } else {
    lua_pushnumber(get(), std::get<double>(value));
  }
}

void LuaState::push(const Fields& fields) {
  lua_createtable(get(), 0, static_cast<int>(fields.size()));
  for (const auto& [name, value] : fields) {
    push(value);
    lua_setfield(get(), -2, name.c_str());
  }
}

}  // namespace cutriage::analyzer
