// A Lua interpreter that can do no input or output, and only so much work.
#pragma once

#include <cstddef>
#include <lua.hpp>
#include <map>
#include <memory>
#include <string>

#include "analyzer/model/evidence.h"
#include "analyzer/rulebook/pattern.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

class LuaState {
 public:
  LuaState();

  [[nodiscard]] lua_State* get() const { return state_.get(); }

  // Like lua_call, with one result and a fresh budget of steps. Throws RuleError for `place`.
  void call(int argument_count, const Place& place);

  // Pushes the compiled code as a function. Throws RuleError for `place`.
  void load(std::string_view code, const char* name, const Place& place);

  // Pushes a new table of the functions that rules may use.
  void push_library();

  void push(const Value& value);
  void push(const Fields& fields);

 private:
  struct Limits {
    std::size_t bytes_in_use = 0;
    bool in_call = false;
  };
  using Patterns = std::map<std::string, std::unique_ptr<RE2>>;

  // On the heap, because Lua keeps their addresses.
  std::unique_ptr<Limits> limits_;
  std::unique_ptr<Patterns> patterns_;
  std::unique_ptr<lua_State, void (*)(lua_State*)> state_;

  void throw_if_failed(int status, const Place& place) const;
  static void* allocate(void* limits, void* block, std::size_t old_size, std::size_t size);
  static int capture(lua_State* lua);
};

}  // namespace cutriage::analyzer
