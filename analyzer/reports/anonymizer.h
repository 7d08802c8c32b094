// Replaces the names of users and hosts with user1, host1 and so on, the same way everywhere.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace cutriage::analyzer {

struct Report;
struct Document;

// A name may first appear where nothing marks it as a name. So learn from all the reports of an
// output before changing any.
class Anonymizer {
 public:
  // Knows the user, the home folder and the host of this process.
  Anonymizer();

  void add_user(const std::string& name);
  void add_host(const std::string& name);

  // Finds names in home paths, URLs, addresses, shell prompts and the lines of launchers.
  void learn(std::string_view text);
  void learn(Report report);

  [[nodiscard]] std::string operator()(std::string_view text) const;

  // These first learn from their argument.
  void apply(Report& report);
  void apply(Document& document);

 private:
  void learn_from(Report& report);
  [[nodiscard]] std::size_t name_size_at(std::string_view text) const;

  std::map<std::string, std::string, std::less<>> aliases_;
  int users_ = 0;
  int hosts_ = 0;
};

}  // namespace cutriage::analyzer
