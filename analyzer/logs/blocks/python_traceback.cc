// A Python traceback, as Python, IPython, pytest or rich prints it: frames, outermost first, then
// the exception and its text.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>

#include "analyzer/logs/blocks/block.h"
#include "analyzer/model/event_fields.h"
#include "lib/text/plain_text.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr const char* header = R"(Traceback \((?:most recent call|innermost) last\))";

// The groups are the file, the line and the function.
constexpr std::array frame_patterns{
    R"re(File "([^"]+)", line (\d+)(?:, in (\S+)|\s*$))re",
    R"(^(?:File )?(Cell In ?\[\d+\]|Input In \[\d+\]|[~/<A-Z]\S*(?:\.py|>))(?::|, line )(\d+)(?:, in ([\w.<>]+)|$))",
    R"(^([~/<A-Z]\S*(?:\.py|>))() in ([\w.]+|<[\w :]+>))",
    R"(^(\S+\.py):(\d+): in (\S+)$)",
    R"(^ *│ (\S+\.py):(\d+) in (\S+)?)",
};

// Nothing marks the end of an exception's text. These many lines are taken for it, and any that are
// indented.
constexpr int longest_message = 12;
constexpr std::uint64_t longest_indented_message = 200;
constexpr std::size_t most_kept_of_message = 600;  // bytes

std::optional<Frame> parse_python_frame(std::string_view text) {
  static const std::array<RE2, frame_patterns.size()> compiled{
      RE2(frame_patterns[0], pattern_options()), RE2(frame_patterns[1], pattern_options()),
      RE2(frame_patterns[2], pattern_options()), RE2(frame_patterns[3], pattern_options()),
      RE2(frame_patterns[4], pattern_options())};
  Frame frame;
  frame.python = true;
  std::string line;
  for (const RE2& pattern : compiled) {
    if (!RE2::PartialMatch(piece(text), pattern, &frame.file, &line, &frame.function)) continue;
    std::from_chars(line.data(), line.data() + line.size(), frame.line);
    if (frame.file == "<unknown>" && frame.line == 0)
      return std::nullopt;  // a native frame in disguise
    if (frame.function.empty()) frame.function = "<module>";
    return frame;
  }
  return std::nullopt;
}

// tqdm draws its bar once more as the program exits. At step 0 that shows no progress, and is
// indented like the rest of an exception's text.
bool is_bar(std::string_view text) {
  static const RE2 bar(R"(\d%\|[^|]*\| *\S+ \[|\[\d[\d:]*, \?\w*/s\])", pattern_options());
  return RE2::PartialMatch(piece(text), bar);
}

class PythonTraceback final : public Block {
 public:
  bool read(const Line& printed) override {
    const Line line = without_prefix(printed);
    static const RE2 header_line(header, pattern_options());
    const bool is_header = RE2::PartialMatch(piece(line.text), header_line);
    if (event_) return !is_header && read_message(line, *event_);
    if (is_header && !frames_.empty()) return false;
    has_header_ = has_header_ || is_header;
    if (is_header || read_frame(line) || read_exception(line)) return true;
    if (const std::string_view code = trim(line.text); code.starts_with("assert "))
      asserted_ = first_bytes(code, most_kept_of_message);
    // Source lines, and what IPython and rich draw around them.
    static const RE2 decoration(R"(^(?:\s|-+> |│|╰|\.\.\.|_ _|$))", pattern_options());
    return RE2::PartialMatch(piece(line.text), decoration);
  }

  std::vector<Event> close() override {
    if (!event_ && cut_short_) event_ = std::move(cut_short_);
    if (!event_) return {};
    event_->stack.assign(frames_.rbegin(), frames_.rend());
    event_->fields["traced"] = true;
    if (event_->kind != python_error) return {std::move(*event_)};
    if (!rest_.empty()) event_->fields["rest"] = rest_;
    if (!asserted_.empty()) event_->fields["asserted"] = asserted_;
    if (has_header_) {
      event_->fields["outermost"] = frames_.front().function;
      event_->fields["outermost_file"] = frames_.front().file;
    }
    return {std::move(*event_)};
  }

 private:
  // What stands before the header, and again before the first frame, is a prefix that no rule
  // knows.
  Line without_prefix(Line line) {
    if (!has_header_ && frames_.empty()) {
      const std::size_t start = line.text.find("Traceback (");
      if (start == std::string_view::npos || trim(line.text.substr(0, start)).empty()) return line;
      std::string pattern = RE2::QuoteMeta(piece(line.text.substr(0, start)));
      RE2::GlobalReplace(&pattern, R"(\d+)", R"(\\d+)");
      prefix_ = std::make_unique<RE2>(pattern, pattern_options());
      return line;
    }
    re2::StringPiece rest = piece(line.text);
    if (prefix_ && RE2::Consume(&rest, *prefix_)) {
      line.text = line.logged = {rest.data(), rest.size()};
    } else if (frames_.empty()) {
      prefix_.reset();
    }
    return line;
  }

  bool read_frame(const Line& line) {
    static const RE2 arrow(R"(^-+> (\d+) )", pattern_options());
    if (!frames_.empty() && frames_.back().line == 0 &&
        RE2::PartialMatch(piece(line.text), arrow, &frames_.back().line))
      return true;
    std::optional<Frame> frame = parse_python_frame(line.text);
    if (!frame) return false;
    if (frames_.size() == most_block_frames)
      frames_.erase(frames_.begin() + (most_block_frames / 2));
    frames_.push_back(std::move(*frame));
    asserted_.clear();
    frame_indent_ = line.text.find_first_not_of(' ');
    // rich puts the exception right under the edge of its box.
    if (line.text.substr(frame_indent_).starts_with("│")) ++frame_indent_;
    cut_short_ = event_at("cut_traceback", line);
    return true;
  }

  // An exception's name has an inner capital or a dot, or is well known, unlike "Epoch: 3".
  bool read_exception(const Line& line) {
    static const RE2 exception_line(
        R"(^((?:[A-Za-z_]\w*\.)+\w+|_?[A-Z]\w*[A-Z]\w*[a-z]\w*|[A-Z][a-z]+[A-Z]+|Exception|Error|error|Empty|Full)(?:\(\w+\))?(?::\s*(.*)|\s*)$)",
        pattern_options());
    std::string exception;
    std::string message;
    // The whole traceback may be indented; source lines are indented more than their frames.
    const std::size_t indent = line.text.find_first_not_of(' ');
    if (frames_.empty() || (indent != 0 && indent >= frame_indent_) ||
        !RE2::FullMatch(piece(line.text.substr(indent)), exception_line, &exception, &message))
      return false;
    event_ = event_at(python_error, line);
    event_->fields = {{"exception", exception},
                      {"message", message.substr(0, event_->quotes.front().text.size())}};
    logger_prefix_ = line.logged.size() - line.text.size();
    return true;
  }

  bool read_message(const Line& line, Event& exception) {
    const bool is_direct = line.text.starts_with("The above exception was");
    if (is_direct || line.text.starts_with("During handling of the above")) {
      exception.fields["handled"] = true;
      exception.fields["direct_cause"] = is_direct;
      message_lines_ = longest_message;
      return true;
    }
    // multiprocessing and concurrent.futures put a worker's traceback in quotes.
    if (line.text == R"(""")") exception.fields["remote"] = true;
    const bool is_other = line.logged.size() - line.text.size() != logger_prefix_ ||
                          line.shows_progress || is_bar(line.text) || parse_python_frame(line.text);
    if (is_other || line.index > exception.span.first + longest_indented_message)
      message_lines_ = longest_message;
    if (message_lines_ >= longest_message) return false;
    const bool is_indented = line.text.starts_with(' ') || line.text.starts_with('\t');
    message_lines_ += is_indented ? 0 : 1;
    exception.span.last = line.index;
    keep_text(trim(line.text), is_indented, exception);
    return true;
  }

  // Keeps only the lines that surely belong to the text: those that are indented, or that an
  // unfinished line leads to.
  void keep_text(std::string_view text, bool is_indented, const Event& exception) {
    const std::string before = rest_.empty() ? text_field(exception, "message") : rest_;
    const bool is_unfinished = trim(before).ends_with(':') || trim(before).ends_with(',') ||
                               (before.empty() && contains(quote_of(exception).text, ":"));
    if (text.empty() && is_unfinished) return;
    is_text_whole_ = is_text_whole_ || text.empty() || !(is_indented || is_unfinished);
    if (is_text_whole_ || rest_.size() >= most_kept_of_message) return;
    rest_.append(rest_.empty() ? "" : " ").append(first_bytes(text, most_kept_of_message));
  }

  std::unique_ptr<RE2> prefix_;
  Stack frames_;
  std::optional<Event> event_;
  std::optional<Event> cut_short_;  // the event if no exception follows
  std::size_t frame_indent_ = 0;
  std::size_t logger_prefix_ = 0;
  int message_lines_ = 0;
  std::string rest_;      // of the exception's text, after its first line
  std::string asserted_;  // the last frame's source line, if it is an assert statement
  bool is_text_whole_ = false;
  bool has_header_ = false;
};

}  // namespace

BlockFormat python_traceback_format() {
  return {fmt::format("{}|{}", header, fmt::join(frame_patterns, "|")), 4,
          [] { return std::make_unique<PythonTraceback>(); }};
}

}  // namespace cutriage::analyzer
