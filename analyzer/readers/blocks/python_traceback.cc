// A Python traceback: frames, outermost first, and then the exception.

#include <algorithm>

#include "analyzer/knowledge/pattern.h"
#include "analyzer/readers/blocks/block.h"

namespace cutriage::analyzer {
namespace {

class PythonTraceback final : public Block {
 public:
  bool read(const Line& line) override {
    if (event_) return false;
    static const RE2 frame_line(R"re(File "([^"]+)", line (\d+)(?:, in (.+))?)re",
                                pattern_options());
    static const RE2 exception_line(R"(^([A-Za-z_][\w.]*)(?:: ?(.*))?$)", pattern_options());
    Frame frame;
    frame.python = true;
    if (RE2::PartialMatch(line.text, frame_line, &frame.file, &frame.line, &frame.function)) {
      if (frames_.size() == most_block_frames) frames_.erase(frames_.begin());
      frames_.push_back(std::move(frame));
      return true;
    }
    std::string exception;
    std::string message;
    if (frames_.empty() || !RE2::FullMatch(line.text, exception_line, &exception, &message)) {
      return line.text.starts_with(' ');
    }
    event_ = event_at("python_error", line);
    event_->fields = {{"exception", exception}, {"message", message}};
    event_->stack.assign(frames_.rbegin(), frames_.rend());
    return true;
  }

  std::vector<Event> close() override {
    return event_ ? std::vector{*event_} : std::vector<Event>();
  }

 private:
  Stack frames_;
  std::optional<Event> event_;
};

}  // namespace

BlockFormat python_traceback_format() {
  return {R"(^\s*File "[^"]+", line \d+)", 3, [] { return std::make_unique<PythonTraceback>(); }};
}

}  // namespace cutriage::analyzer
