#include "machine.h"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace cudasim {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

int gpu_count() { return std::stoi(setting("CUDASIM_GPUS", "1")); }

std::size_t gpu_capacity() { return std::stoull(setting("CUDASIM_MEMORY_MIB", "1024")) << 20U; }

int gpu_capability() { return std::stoi(setting("CUDASIM_CAPABILITY", "80")); }

std::string gpu_name(int gpu) {
  return "Simulated GPU" + (setting("CUDASIM_MIXED") == "1" ? " " + std::to_string(gpu) : "");
}

std::string uuid_text(int gpu) {
  std::string text = "GPU";
  for (int bytes : {4, 2, 2, 2, 6}) {
    text += '-';
    while (bytes-- > 0) text += {'a', static_cast<char>('0' + gpu)};
  }
  return text;
}

// The figure is a link's target, which a reader sees whole or not at all.
void publish_use(int gpu, std::size_t bytes) {
  const std::string folder = setting("CUDASIM_STATE");
  if (folder.empty()) return;
  const std::string name = std::to_string(gpu) + "-" + std::to_string(getpid());
  const std::string draft = folder + "/." + name;
  if (symlink(std::to_string(bytes).c_str(), draft.c_str()) == 0) {
    std::rename(draft.c_str(), (folder + "/" + name).c_str());
  }
}

std::map<int, std::size_t> use_of(int gpu) {
  std::map<int, std::size_t> use;
  const std::string path = setting("CUDASIM_STATE");
  DIR* folder = path.empty() ? nullptr : opendir(path.c_str());
  if (folder == nullptr) return use;
  const std::string prefix = std::to_string(gpu) + "-";
  while (const dirent* entry = readdir(folder)) {
    const std::string name = entry->d_name;
    if (!name.starts_with(prefix)) continue;
    const int pid = std::stoi(name.substr(prefix.size()));
    std::array<char, 32> bytes{};
    if (kill(pid, 0) == 0 &&
        readlink((path + "/").append(name).c_str(), bytes.data(), bytes.size() - 1) > 0) {
      use[pid] = std::stoull(bytes.data());
    }
  }
  closedir(folder);
  return use;
}

}  // namespace cudasim
