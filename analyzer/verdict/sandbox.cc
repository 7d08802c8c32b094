#include "analyzer/verdict/sandbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/model/frame_names.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "analyzer/verdict/lua_state.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

constexpr std::array<std::pair<const char*, std::string_view>, 1> prelude{{
#include "sandbox_prelude.inc"
}};

// Slots at the bottom of Lua's stack.
constexpr int scope_maker = 1;
constexpr int current_scope = 2;

// Rules need the frames near the top, and a recursion can have thousands.
constexpr std::size_t most_frames = 48;

struct Piece {
  std::string text;
  bool is_expression;
};

// Splits "a {b} c". Doubled braces stand for one, and braces may nest inside an expression.
std::vector<Piece> split_template(const Snippet& source) {
  std::vector<Piece> pieces{{"", false}};
  int depth = 0;
  for (std::string_view rest = source.text; !rest.empty(); rest.remove_prefix(1)) {
    const char character = rest.front();
    if (depth == 0 && (rest.starts_with("{{") || rest.starts_with("}}"))) {
      rest.remove_prefix(1);
    } else if (character == '{' || (character == '}' && depth > 0)) {
      const bool was_inside = depth > 0;
      depth += character == '{' ? 1 : -1;
      if (was_inside != (depth > 0)) {
        pieces.push_back({"", !was_inside});
        continue;
      }
    }
    pieces.back().text += character;
  }
  if (depth != 0) throw RuleError(source.place, "a { is not closed; write {{ for a brace");
  return pieces;
}

std::string code_of(const Snippet& expression) {
  return "local _ENV = ... return (" + expression.text + "\n)";
}

std::string_view blank_value(FieldType type) {
  if (type == FieldType::text) return "''";
  return type == FieldType::flag ? "false" : "0/0";
}

double number_or_unknown(std::optional<int> number) {
  return number ? static_cast<double>(*number) : NAN;
}

Fields fields_of_frame(const Frame& frame) {
  const std::string label = frame_label(frame);
  return {{"name", frame.function.empty() ? std::string() : label},
          {"label", label},
          {"place", frame_place(frame)},
          {"module", frame.module},
          {"file", frame.file},
          {"kind", frame.kind},
          {"tool", frame.tool},
          {"code", frame.code},
          {"python", frame.python},
          {"likely_module", static_cast<double>(frame.likely_module)}};
}

}  // namespace

Sandbox::Sandbox(const RuleBook& book) : book_(&book), lua_(std::make_unique<LuaState>()) {}

Sandbox::~Sandbox() = default;

void Sandbox::push_function(const Snippet& expression) {
  lua_State* lua = lua_->get();
  auto known = compiled_.find(expression.text);
  if (known == compiled_.end()) {
    lua_->load(code_of(expression), "=expression", expression.place);
    known = compiled_.emplace(expression.text, luaL_ref(lua, LUA_REGISTRYINDEX)).first;
  }
  lua_rawgeti(lua, LUA_REGISTRYINDEX, known->second);
}

void Sandbox::compile(const Rule& rule) {
  std::vector<Snippet> expressions = rule.cites;
  const auto add = [&](const Remark& remark) {
    if (remark.when) expressions.push_back(*remark.when);
    for (const Piece& piece : split_template(remark.text)) {
      if (piece.is_expression) expressions.push_back({piece.text, remark.text.place});
    }
  };
  add({rule.when, rule.summary.value_or(Snippet())});
  add({rule.certain_when});
  add({rule.retry_when});
  std::ranges::for_each(rule.evidence, add);
  std::ranges::for_each(rule.fixes, add);
  for (const auto& let : rule.lets) expressions.push_back(let.second);
  for (const Snippet& expression : expressions) compile(expression);
}

void Sandbox::compile(const Snippet& expression) {
  push_function(expression);
  lua_pop(lua_->get(), 1);
}

void Sandbox::compile_definitions() {
  for (const auto& definition : book_->definitions) compile(definition.second);
  for (const auto& event : book_->events) {
    for (const auto& [name, field] : event.second) {
      if (field.fallback) compile(*field.fallback);
    }
  }
}

// A job needs few of the built-in definitions, so the prelude compiles them on first use.
void Sandbox::push_definition(const Snippet& expression) {
  if (expression.place.built_in) {
    lua_->push(Value(code_of(expression)));
  } else {
    push_function(expression);
  }
}

// Calls the prelude, which gives a function that takes a job.
void Sandbox::start() {
  lua_State* lua = lua_->get();
  const auto [name, code] = prelude.front();
  lua_->load(code, "=prelude", {name, 1, true});
  lua_newtable(lua);
  for (const auto& [kind, fields] : book_->events) {
    lua_createtable(lua, 0, static_cast<int>(fields.size()));
    for (const auto& [field_name, field] : fields) {
      if (field.fallback) {
        push_definition(*field.fallback);
      } else {
        push_function({std::string(blank_value(field.type))});
      }
      lua_setfield(lua, -2, field_name.c_str());
    }
    lua_pushlightuserdata(lua, this);
    lua_pushcclosure(lua, frames_of, 1);
    lua_setfield(lua, -2, "frames");
    lua_setfield(lua, -2, kind.c_str());
  }
  lua_getfield(lua, -1, any_event);
  lua_newtable(lua);
  for (const auto& [defined, expression] : book_->definitions) {
    push_definition(expression);
    lua_setfield(lua, -2, defined.c_str());
  }
  lua_->call(3, {name, 1, true});
  job_loader_ = luaL_ref(lua, LUA_REGISTRYINDEX);
}

void Sandbox::push_event(const Event& event, std::size_t index) {
  constexpr int room_for_others = 16;
  lua_State* lua = lua_->get();
  lua_createtable(lua, 0, static_cast<int>(event.fields.size()) + room_for_others);
  const Quote none;
  const Quote& quote = event.quotes.empty() ? none : event.quotes.front();
  for (const auto& [name, text] : {std::pair("kind", &event.kind),
                                   {"text", &quote.text},
                                   {"source", &quote.source},
                                   {"host", &event.origin.host}}) {
    lua_pushlstring(lua, text->data(), text->size());
    lua_setfield(lua, -2, name);
  }
  for (const auto& [name, number] : {std::pair("position", static_cast<double>(index + 1)),
                                     {"occurrences", static_cast<double>(event.count)},
                                     {"speaker", static_cast<double>(event.span.stream)},
                                     {"line", static_cast<double>(quote.line)},
                                     {"rank", number_or_unknown(event.origin.rank)},
                                     {"pid", number_or_unknown(event.origin.pid)}}) {
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, name);
  }
  lua_->push(event.recorded);
  lua_setfield(lua, -2, "recorded");
  for (const auto& [name, value] : event.fields) {
    if (find_field(*book_, event.kind, name) == nullptr)
      throw std::logic_error(fmt::format("event '{}' has no field '{}'", event.kind, name));
    lua_->push(value);
    lua_setfield(lua, -2, name.c_str());
  }
}

// Computes the field `frames`, which rules need of few events. Lua's errors leave by longjmp, so
// nothing with a destructor is on the stack across a call into Lua.
int Sandbox::frames_of(lua_State* lua) {
  const auto& self = *static_cast<const Sandbox*>(lua_touserdata(lua, lua_upvalueindex(1)));
  lua_getfield(lua, 1, "position");
  const double position = lua_tonumber(lua, -1);
  const std::vector<Event>& events = self.evidence_->events;
  thread_local std::vector<Fields> frames;
  frames.clear();
  if (position >= 1 && position <= static_cast<double>(events.size())) {
    const Stack& stack = events[static_cast<std::size_t>(position) - 1].stack;
    for (const Frame* frame : top_frames(stack, most_frames))
      frames.push_back(fields_of_frame(*frame));
  }
  lua_createtable(lua, static_cast<int>(frames.size()), 0);
  for (lua_Integer count = 0; const Fields& frame : frames) {
    self.lua_->push(frame);
    lua_rawseti(lua, -2, ++count);
  }
  return 1;
}

void Sandbox::load(const Evidence& evidence) {
  evidence_ = &evidence;
  lua_State* lua = lua_->get();
  lua_settop(lua, 0);
  if (job_loader_ == 0) start();
  lua_rawgeti(lua, LUA_REGISTRYINDEX, job_loader_);
  lua_->push_library();
  lua_newtable(lua);
  for (std::size_t i = 0; i < evidence.events.size(); ++i) {
    push_event(evidence.events[i], i);
    lua_rawseti(lua, -2, static_cast<lua_Integer>(i) + 1);
  }
  lua_->push(evidence.facts);
  lua_->push(Fields(evidence.environment.begin(), evidence.environment.end()));
  lua_->call(lua_gettop(lua) - 1, {prelude.front().first, 1, true});
}

void Sandbox::enter(std::size_t event, const std::map<std::string, Snippet>& lets,
                    const Fields& values) {
  event_ = event;
  lua_State* lua = lua_->get();
  lua_settop(lua, scope_maker);
  lua_pushvalue(lua, scope_maker);
  lua_pushinteger(lua, static_cast<lua_Integer>(event) + 1);
  lua_createtable(lua, 0, static_cast<int>(lets.size()));
  for (const auto& [name, expression] : lets) {
    push_function(expression);
    lua_setfield(lua, -2, name.c_str());
  }
  lua_->push(values);
  lua_->call(3, {prelude.front().first, 1, true});
}

// Leaves the value on top of the stack.
void Sandbox::evaluate(const Snippet& expression) {
  lua_settop(lua_->get(), current_scope);
  push_function(expression);
  lua_pushvalue(lua_->get(), current_scope);
  lua_->call(1, expression.place);
}

bool Sandbox::holds(const Snippet& condition) {
  evaluate(condition);
  return lua_toboolean(lua_->get(), -1) != 0;
}

double Sandbox::number(const Snippet& expression) {
  evaluate(expression);
  return lua_type(lua_->get(), -1) == LUA_TNUMBER ? lua_tonumber(lua_->get(), -1) : NAN;
}

std::string Sandbox::render_value(const Snippet& expression) {
  evaluate(expression);
  lua_State* lua = lua_->get();
  if (lua_type(lua, -1) == LUA_TSTRING) {
    std::size_t size = 0;
    const char* text = lua_tolstring(lua, -1, &size);
    return {text, size};
  }
  if (lua_type(lua, -1) != LUA_TNUMBER) {
    throw RuleError(expression.place, fmt::format("{{{}}} is a {}, not text or a number",
                                                  expression.text, luaL_typename(lua, -1)));
  }
  const FieldDeclaration* field =
      find_field(*book_, evidence_->events[event_].kind, expression.text);
  const double number = lua_tonumber(lua, -1);
  return field != nullptr && field->type == FieldType::bytes ? format_size(number)
                                                             : format_number(number);
}

std::string Sandbox::render(const Snippet& text) {
  std::string result;
  for (const Piece& piece : split_template(text)) {
    result += piece.is_expression ? render_value({piece.text, text.place}) : piece.text;
  }
  result.erase(result.find_last_not_of(" \n") + 1);
  return result;
}

std::vector<std::size_t> Sandbox::events(const Snippet& expression) {
  evaluate(expression);
  lua_State* lua = lua_->get();
  if (!lua_istable(lua, -1))
    throw RuleError(expression.place, "'cite' needs an event or a list of them");
  std::vector<std::size_t> indices;
  const auto take_top = [&] {
    if (!lua_istable(lua, -1)) return;
    lua_pushliteral(lua, "position");
    lua_rawget(lua, -2);
    const double position = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    if (position >= 1 && position <= static_cast<double>(evidence_->events.size())) {
      indices.push_back(static_cast<std::size_t>(position) - 1);
    }
  };
  take_top();
  for (lua_Integer i = 1; lua_rawgeti(lua, current_scope + 1, i) != LUA_TNIL; ++i) {
    take_top();
    lua_pop(lua, 1);
  }
  return indices;
}

}  // namespace cutriage::analyzer
