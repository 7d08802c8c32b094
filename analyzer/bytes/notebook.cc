#include "analyzer/bytes/notebook.h"

#include <fmt/format.h>

#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

#include "analyzer/bytes/line_buffer.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

using Json = nlohmann::json;

class OutputFinder final : public nlohmann::json_sax<Json> {
 public:
  OutputFinder(const LineBuffer& input, const NotebookText& start_cell, const NotebookText& take)
      : input_(&input), start_cell_(&start_cell), take_(&take) {}

  bool start_object(std::size_t /*size*/) override {
    constexpr std::size_t deepest = 256;
    keys_.emplace_back();
    if (keys_.size() == cell_depth) cell_name_ = "In[ ]";
    if (in_output() && !cell_name_.empty())
      (*start_cell_)(std::exchange(cell_name_, {}), input_->line());
    return keys_.size() < deepest;
  }
  bool key(std::string& name) override {
    keys_.back() = name;
    return true;
  }
  bool end_object() override {
    if (in_output() && keys_.size() == output_depth) end_output();
    keys_.pop_back();
    return true;
  }
  bool string(std::string& text) override {
    if (!in_output()) return true;
    const std::string& name = keys_.back();
    if (name == "ename" || name == "evalue") {
      exception_ = name == "ename" ? text + ": " + exception_ : exception_ + text;
    } else if (name == "text" || name == "text/plain" || name == "traceback") {
      (*take_)(name == "traceback" ? text + "\n" : text, input_->line());
      has_text_ = true;
    }
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t value) override {
    if (keys_.size() == cell_depth && keys_.back() == "execution_count" && !cell_name_.empty())
      cell_name_ = fmt::format("In[{}]", value);
    return true;
  }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr std::size_t cell_depth = 2;
  static constexpr std::size_t output_depth = 3;  // the notebook, a cell, an output

  [[nodiscard]] bool in_output() const {
    return keys_.size() >= output_depth && keys_[1] == "outputs";
  }

  // A traceback ends with its exception, so only an error without a traceback needs it added.
  void end_output() {
    (*take_)((has_text_ ? "" : exception_) + "\n", input_->line());
    exception_.clear();
    has_text_ = false;
  }

  const LineBuffer* input_;
  const NotebookText* start_cell_;
  const NotebookText* take_;
  std::string cell_name_;  // empty once the cell is announced
  std::vector<std::string> keys_;
  std::string exception_;
  bool has_text_ = false;
};

}  // namespace

bool looks_like_notebook(std::string_view start) {
  static const RE2 opening(
      R"re((?s)^\s*\{\s*"(?:cells"\s*:\s*\[|nbformat(?:_minor)?"\s*:|metadata"\s*:.*"(?:kernelspec|language_info|nbformat|colab)"))re",
      pattern_options());
  return RE2::PartialMatch(piece(start), opening);
}

bool read_notebook(ByteStream& stream, const NotebookText& start_cell, const NotebookText& take) {
  LineBuffer buffer(stream);
  std::istream input(&buffer);
  OutputFinder finder(buffer, start_cell, take);
  return Json::sax_parse(input, &finder);
}

}  // namespace cutriage::analyzer
