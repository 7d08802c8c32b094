#include "analyzer/reports/document.h"

namespace cutriage::analyzer {
namespace {

struct TextVisitor {
  const std::function<void(std::string&)>* visit;

  void operator()(std::string& text) const { (*visit)(text); }
  void operator()(std::vector<std::string>& texts) const {
    for (std::string& text : texts) (*visit)(text);
  }
  void operator()(Heading& heading) const { (*this)(heading.text); }
  void operator()(Paragraph& paragraph) const { (*this)(paragraph.text); }
  void operator()(List& list) const { (*this)(list.items); }
  void operator()(Properties& properties) const {
    for (auto& [name, value] : properties.items) (*this)(value);
  }
  void operator()(Table& table) const {
    for (Column& column : table.columns) (*this)(column.title);
    for (auto& row : table.rows) (*this)(row);
  }
  void operator()(Code& code) const {
    (*this)(code.lines);
    (*this)(code.title);
  }
};

}  // namespace

void for_each_text(Document& document, const std::function<void(std::string&)>& visit) {
  visit(document.title);
  for (Part& part : document.parts) std::visit(TextVisitor{&visit}, part);
}

}  // namespace cutriage::analyzer
