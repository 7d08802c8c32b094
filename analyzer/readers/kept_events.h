// A log can repeat itself without end, so only the first and the last events of each kind are kept.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analyzer/evidence/evidence.h"

namespace cutriage::analyzer {

class KeptEvents {
 public:
  // The event must quote a line.
  void add(Event event);
  // In the order of their lines.
  std::vector<Event> take();

 private:
  std::map<std::string, std::deque<Event>> by_kind_;
};

}  // namespace cutriage::analyzer
