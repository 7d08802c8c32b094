// Lists that keep their order, and hold nothing twice.
#pragma once

#include <algorithm>
#include <vector>

namespace cutriage::analyzer {

template <typename T>
void add_if_new(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

}  // namespace cutriage::analyzer
