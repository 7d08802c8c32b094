// Evaluates the expressions and templates of rules against one job's evidence.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/model/evidence.h"
#include "analyzer/rulebook/rule_book.h"

struct lua_State;

namespace cutriage::analyzer {

class LuaState;

// Every method throws RuleError for an expression that is malformed, fails or runs too long.
class Sandbox {
 public:
  explicit Sandbox(const RuleBook& book);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // Compiles all that `rule` holds, to find mistakes before there is evidence to run it on.
  void compile(const Rule& rule);
  void compile_definitions();

  // The evidence must stay as it is while expressions are evaluated.
  void load(const Evidence& evidence);

  // What follows is evaluated for this event (an index into the evidence), with these extra names.
  void enter(std::size_t event, const std::map<std::string, Snippet>& lets,
             const Fields& values = {});

  // True if there is no condition.
  bool holds(const std::optional<Snippet>& condition) { return !condition || holds(*condition); }
  bool holds(const Snippet& condition);
  // NaN if the value is unknown or is no number.
  double number(const Snippet& expression);
  // Replaces each {expression}.
  std::string render(const Snippet& text);
  // The expression gives an event or a list of them.
  std::vector<std::size_t> events(const Snippet& expression);

 private:
  void compile(const Snippet& expression);
  void push_function(const Snippet& expression);
  void push_definition(const Snippet& expression);
  void start();
  void push_event(const Event& event, std::size_t index);
  static int frames_of(lua_State* lua);
  void evaluate(const Snippet& expression);
  std::string render_value(const Snippet& expression);

  const RuleBook* book_;
  const Evidence* evidence_ = nullptr;
  std::size_t event_ = 0;
  std::unique_ptr<LuaState> lua_;
  // References into Lua's registry.
  std::unordered_map<std::string, int> compiled_;
  int job_loader_ = 0;
};

}  // namespace cutriage::analyzer
