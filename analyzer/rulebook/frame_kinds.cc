#include "analyzer/rulebook/frame_kinds.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "analyzer/model/frame_names.h"
#include "analyzer/rulebook/pattern_set.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The code of one library spans up to about this much; libraries load at any address.
constexpr std::uint64_t module_reach = 16 * os::mib;

// The patterns for one part of a frame, such as its module.
class PartPatterns {
 public:
  void add(const std::optional<Snippet>& pattern, const FrameKind& kind) {
    if (!pattern) return;
    patterns_.add(*pattern);
    kinds_.push_back(&kind);
  }

  // The first kind that `text` has, or else `none`.
  const FrameKind* kind_of(std::string_view text, const FrameKind* none) {
    if (text.empty()) return none;
    const std::vector<int>& matches = patterns_.match(text);
    return matches.empty() ? none : kinds_[matches.front()];
  }

 private:
  PatternSet patterns_;
  std::vector<const FrameKind*> kinds_;
};

bool is_named_by(const std::map<std::string, std::string>& environment, const FrameKind& kind,
                 const Frame& frame) {
  const auto named = kind.variable.empty() ? environment.end() : environment.find(kind.variable);
  return named != environment.end() && !frame.module.empty() &&
         base_name(named->second) == base_name(frame.module);
}

bool is_bare_address(const Frame& frame) {
  return frame.address != 0 && frame.module.empty() && frame.function.empty();
}

void group_by_address(Stack& stack) {
  std::vector<Frame*> frames;
  for (Frame& frame : stack) {
    if (frame.address != 0 && frame.module.empty()) frames.push_back(&frame);
  }
  std::ranges::sort(frames, {}, &Frame::address);
  int group = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (i == 0 || frames[i]->address - frames[i - 1]->address > module_reach) ++group;
    frames[i]->likely_module = group;
  }
}

// A library's unnamed inner frames lie above the named function by which it was entered.
void guess_from_neighbours(Stack& stack) {
  if (std::ranges::none_of(stack, is_bare_address)) return;
  group_by_address(stack);
  for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
    if (!is_bare_address(*frame)) continue;
    const auto entry = std::find_if(frame, stack.end(), [&](const Frame& other) {
      return other.likely_module == frame->likely_module && !other.function.empty();
    });
    if (entry == stack.end() || is_machinery(*entry) || entry->kind == "libc") continue;
    frame->kind = entry->kind;
    frame->tool = entry->tool;
  }
}

// Without its debug file, libc names abort and raise but not what they call. Where there are no
// tail calls, as on POWER, our hook of abort has frames among them.
void extend_abort_upwards(Stack& stack) {
  const auto innermost = std::ranges::find(stack, "abort", &Frame::kind);
  const auto in_runtime = [&](const Frame& frame) {
    return frame.kind == "abort" || frame.kind == "libc" ||
           (frame.kind == "cutriage" && &frame > std::to_address(innermost));
  };
  const auto end = std::ranges::find_if_not(stack, in_runtime);
  const auto outermost =
      std::ranges::find(std::make_reverse_iterator(end), stack.rend(), "abort", &Frame::kind);
  for (Frame& frame : std::ranges::subrange(stack.begin(), outermost.base())) frame.kind = "abort";
}

// Code from exec() has no file, and belongs to the library that calls it, like Triton's launchers.
// Under python -c, the user's own code is named "<string>" too.
void attribute_generated_code(Stack& stack) {
  const Frame* caller = nullptr;
  for (Frame& frame : std::views::reverse(stack)) {
    if (!frame.python) continue;
    if (frame.file == "<string>") {
      if (caller == nullptr) return;
      frame.kind = caller->kind;
    }
    caller = &frame;
  }
}

}  // namespace

struct FrameClassifier::Matcher {
  std::span<const FrameKind> kinds;
  PartPatterns modules;
  PartPatterns functions;
  PartPatterns files;
};

FrameClassifier::FrameClassifier(const std::vector<FrameKind>& kinds)
    : matcher_(std::make_unique<Matcher>()) {
  matcher_->kinds = kinds;
  for (const FrameKind& kind : kinds) {
    matcher_->modules.add(kind.module, kind);
    matcher_->functions.add(kind.function, kind);
    matcher_->files.add(kind.file, kind);
  }
}

FrameClassifier::~FrameClassifier() = default;

void FrameClassifier::classify(Stack& stack,
                               const std::map<std::string, std::string>& environment) const {
  for (Frame& frame : stack) {
    // A Python function may have any name, `abort` or `free` among them.
    const std::string name = frame.python ? "" : short_function(frame.function);
    const FrameKind* const none = std::to_address(matcher_->kinds.end());
    const auto named = std::ranges::find_if(matcher_->kinds, [&](const FrameKind& each) {
      return is_named_by(environment, each, frame);
    });
    const FrameKind* first = std::min(
        {matcher_->modules.kind_of(frame.module, none), matcher_->functions.kind_of(name, none),
         matcher_->files.kind_of(frame.file, none), std::to_address(named)});
    if (first == none) continue;
    frame.kind = first->kind;
    frame.tool = first->tool;
  }
  const auto outermost_handler =
      std::ranges::find(stack.rbegin(), stack.rend(), "handler", &Frame::kind);
  stack.erase(stack.begin(), outermost_handler.base());
  extend_abort_upwards(stack);
  guess_from_neighbours(stack);
  attribute_generated_code(stack);
}

bool is_machinery(const Frame& frame) {
  return is_one_of(frame.kind, {"abort", "start", "interpreter", "cutriage"});
}

bool is_users_python(const Frame& frame) { return frame.python && frame.kind.empty(); }

const Frame* telling_frame(const Stack& stack) {
  using Test = bool (*)(const Frame&);
  const std::initializer_list<Test> tests{
      is_users_python, [](const Frame& frame) { return frame.python; },
      [](const Frame& frame) { return frame.kind.empty() && !frame.function.empty(); },
      [](const Frame& frame) {
        return !is_machinery(frame) && frame.kind != "libc" && frame.kind != "allocator";
      },
      [](const Frame&) { return true; }};
  for (const Test test : tests) {
    if (const auto frame = std::ranges::find_if(stack, test); frame != stack.end()) return &*frame;
  }
  return nullptr;
}

std::vector<const Frame*> top_frames(const Stack& stack, std::size_t count) {
  const auto own = std::ranges::find_if(stack, is_users_python);
  std::vector<const Frame*> frames;
  for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
    if (frames.size() < count || frame == own) frames.push_back(&*frame);
  }
  return frames;
}

}  // namespace cutriage::analyzer
