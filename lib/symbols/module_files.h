// Finds the files of a process's modules, and only those that are provably the ones it had loaded.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Dwfl;
struct Dwfl_Module;

namespace cutriage::symbols {

struct Module {
  std::string path;
  std::string build_id;           // in hexadecimal
  std::uint64_t modified_ns = 0;  // of the file; identifies one that has no build id
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bias = 0;
  std::string image;  // the content of a module that has no file: the vDSO

  [[nodiscard]] bool is_python() const;  // the interpreter itself
};

// In hexadecimal; empty if the file has none.
std::string build_id_of(int fd);

// One address space. Files are opened on first use. Copies and separate debug files are looked up
// by build id in /usr/lib/debug and in the folders of CUTRIAGE_DEBUG_DIRS, never on the network.
class ModuleFiles {
 public:
  explicit ModuleFiles(std::vector<Module> modules);
  ModuleFiles(const ModuleFiles&) = delete;
  ModuleFiles& operator=(const ModuleFiles&) = delete;
  ~ModuleFiles();

  [[nodiscard]] const Module* module_at(std::uint64_t address) const;

  // Null if there is no such module, or no file that matches it.
  Dwfl_Module* open_at(std::uint64_t address);

  // From then on, no module has a file.
  void give_up_at(std::chrono::steady_clock::time_point deadline) { deadline_ = deadline; }

  [[nodiscard]] Dwfl* session() const;

  // Why modules that were asked for have no file.
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

 private:
  struct Session;
  Dwfl_Module* open(const Module& module);

  std::vector<Module> modules_;
  std::unique_ptr<Session> session_;
  std::map<const Module*, Dwfl_Module*> opened_;
  std::vector<std::string> problems_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace cutriage::symbols
