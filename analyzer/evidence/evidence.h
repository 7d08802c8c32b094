// What the readers found, in one form for recordings and logs. Nothing here is a judgement.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "recording/process_reader.h"
#include "recording/process_stacks.h"

namespace cutriage::analyzer {

using Value = std::variant<double, bool, std::string>;
using Fields = std::map<std::string, Value>;

struct Frame : recording::Frame {
  bool python = false;
  // Set when frames are classified: see `frames` in rules/.
  std::string kind;
  std::string tool;
  // For a frame that has only an address: frames with one number probably share a module.
  int likely_module = 0;
};
using Stack = std::vector<Frame>;  // innermost first

struct Quote {
  std::string text;
  std::string source;
  std::uint64_t line = 0;  // from 1; 0 for what is not a line of text
  bool operator==(const Quote&) const = default;
};

struct Origin {
  std::optional<int> rank;
  std::optional<int> pid;
  std::string host;
};

// Where in a log an event is, counted in the lines of the process that printed it.
struct Span {
  std::size_t speaker = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// rules/ declares each kind of event and its fields. A field that is not known is left out.
struct Event {
  std::string kind;
  Fields fields;
  std::vector<Quote> quotes;
  Stack stack;
  Origin origin;
  Span span;
  bool recorded = false;  // by the injector or the supervisor, rather than read from text
};

// None if the event has no such number.
inline std::optional<double> number_of(const Event& event, const std::string& field) {
  const auto found = event.fields.find(field);
  const double* number =
      found == event.fields.end() ? nullptr : std::get_if<double>(&found->second);
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

struct Thread {
  std::optional<int> tid;
  std::string name;
  bool crashed = false;
  Stack frames;
};

struct Process {
  Origin origin;
  std::vector<std::string> command;
  std::vector<Thread> threads;
  std::vector<recording::Call> calls;
};

struct Evidence {
  std::vector<Event> events;  // in the order in which they happened, as far as that is known
  std::vector<Process> processes;
  Fields facts;
  std::map<std::string, std::string> environment;  // of the recorded processes
  std::optional<bool> failed;                      // known only where the job's end was recorded
  std::vector<std::string> notes;                  // what could not be read
  std::string folder;                              // of the recording, if there is one
};

}  // namespace cutriage::analyzer
