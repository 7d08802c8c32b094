#include "analyzer/verdict/hangs/circles.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <map>

namespace cutriage::analyzer {
namespace {

using Edges = std::vector<std::pair<std::size_t, std::size_t>>;

Edges edges_of(const WaitGraph& graph, const std::map<int, std::size_t>& vertices,
               std::size_t nobody) {
  Edges edges;
  for (std::size_t i = 0; i < graph.operations.size(); ++i) {
    for (const int rank : graph.operations[i].waiting) {
      if (const auto found = vertices.find(rank); found != vertices.end())
        edges.emplace_back(found->second, i);
    }
    for (const int rank : graph.operations[i].awaited()) {
      const auto found = vertices.find(rank);
      edges.emplace_back(i, found != vertices.end() ? found->second : nobody);
    }
  }
  return edges;
}

}  // namespace

std::vector<Circle> find_circles(const WaitGraph& graph, const std::set<int>& odd) {
  // The operations are the first vertices. A rank that waits for nobody is the last.
  std::map<int, std::size_t> vertices;
  for (const auto& [rank, waits] : graph.waits) {
    if (!waits.empty() && !odd.contains(rank))
      vertices.emplace(rank, graph.operations.size() + vertices.size());
  }
  const std::size_t nobody = graph.operations.size() + vertices.size();
  const Edges edges = edges_of(graph, vertices, nobody);
  const boost::adjacency_list<> linked(edges.begin(), edges.end(), nobody + 1);
  std::vector<std::size_t> components(nobody + 1);
  std::vector<bool> is_left(boost::strong_components(linked, components.data()));
  for (const auto& [from, to] : edges) {
    if (components[from] != components[to]) is_left[components[from]] = true;
  }
  std::vector<Circle> circles;
  std::map<std::size_t, std::size_t> places;
  for (const auto& [rank, vertex] : vertices) {
    if (is_left[components[vertex]]) continue;
    const auto [place, is_new] = places.try_emplace(components[vertex], circles.size());
    (is_new ? circles.emplace_back() : circles[place->second]).ranks.push_back(rank);
  }
  for (std::size_t i = 0; i < graph.operations.size(); ++i) {
    if (const auto place = places.find(components[i]); place != places.end())
      circles[place->second].operations.push_back(&graph.operations[i]);
  }
  return circles;
}

}  // namespace cutriage::analyzer
