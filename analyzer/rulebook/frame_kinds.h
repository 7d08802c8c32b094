// Classifies each stack frame by whose code it is: the driver's, a profiler's, libc's, or unknown.
#pragma once

#include <vector>

#include "analyzer/model/evidence.h"
#include "analyzer/rulebook/rule_book.h"

namespace cutriage::analyzer {

class FrameClassifier {
 public:
  // Throws RuleError for a bad pattern.
  explicit FrameClassifier(const std::vector<FrameKind>& kinds);
  FrameClassifier(const FrameClassifier&) = delete;
  FrameClassifier& operator=(const FrameClassifier&) = delete;
  ~FrameClassifier();

  // Also drops the frames of a signal handler, which only printed the stack.
  void classify(Stack& stack, const std::map<std::string, std::string>& environment) const;

 private:
  struct Matcher;
  std::unique_ptr<Matcher> matcher_;
};

// Frames such as abort() and the interpreter's, which many crashes share and which explain none.
bool is_machinery(const Frame& frame);

// Python code that is neither an installed package's nor the standard library's.
bool is_users_python(const Frame& frame);

// The frame that a person would name the stack by. Null for an empty stack.
const Frame* telling_frame(const Stack& stack);

// The innermost `count` frames, and the user's innermost Python frame however far out it is.
std::vector<const Frame*> top_frames(const Stack& stack, std::size_t count);

}  // namespace cutriage::analyzer
