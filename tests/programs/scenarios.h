#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

using Scenarios = std::map<std::string, void (*)()>;

inline void run_scenario(const Scenarios& scenarios, const std::string& name) {
  const auto found = scenarios.find(name);
  if (found == scenarios.end()) {
    std::fprintf(stderr, "no scenario is called %s\n", name.c_str());
    std::exit(99);
  }
  found->second();
}

Scenarios crashes();
Scenarios handlers();
