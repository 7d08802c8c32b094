#include "analyzer/verdict/hangs/merge_stacks.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_others = 4;

// Each path ends with a node that has no frame, for what the thread is doing.
struct Node {
  const Frame* frame = nullptr;
  StackBranch members;
  bool leads_to_odd = false;
  bool leads_to_principal = false;
  std::map<std::string, Node*> children;
};

class Merger {
 public:
  void add(const Position& position) {
    const auto [entry, is_new] =
        paths_.try_emplace({position.wait, position.doing, position.is_odd});
    if (is_new) entry->second = make_path(position);
    const Origin& origin = position.process->origin;
    for (Node* node : entry->second) {
      node->leads_to_odd |= position.is_odd;
      node->leads_to_principal |= position.is_principal;
      if (position.is_principal && origin.rank) {
        node->members.ranks.push_back(*origin.rank);
      } else if (node->members.other_count++ < most_others) {
        node->members.others.push_back(origin);
      }
    }
  }

  StackTree take() {
    StackTree tree;
    std::vector<std::pair<Node*, std::size_t>> pending;
    push_children(nodes_.front(), 0, pending);
    while (!pending.empty()) {
      auto [node, depth] = pending.back();
      pending.pop_back();
      Stack frames;
      for (; node->frame != nullptr; node = node->children.begin()->second) {
        frames.push_back(*node->frame);
        if (node->children.size() != 1) break;
      }
      StackBranch& branch = tree.emplace_back(std::move(node->members));
      branch.depth = depth;
      branch.frames = std::move(frames);
      std::ranges::sort(branch.ranks);
      push_children(*node, depth + 1, pending);
    }
    return tree;
  }

 private:
  Node* child_of(Node& parent, const std::string& key) {
    Node*& child = parent.children[key];
    if (child == nullptr) child = &nodes_.emplace_back();
    return child;
  }

  std::vector<Node*> make_path(const Position& position) {
    std::vector<Node*> path;
    Node* node = &nodes_.front();
    for (const Frame& frame : position.wait->outline) {
      node = path.emplace_back(child_of(*node, outline_key(frame)));
      node->frame = &frame;
    }
    node = path.emplace_back(child_of(*node, (position.is_odd ? "!" : " ") + position.doing));
    node->members.state = position.doing;
    node->members.is_odd = position.is_odd;
    return path;
  }

  // The last to be pushed is the first to be listed.
  static void push_children(const Node& node, std::size_t depth,
                            std::vector<std::pair<Node*, std::size_t>>& pending) {
    const auto first = static_cast<std::ptrdiff_t>(pending.size());
    for (const auto& entry : node.children) pending.emplace_back(entry.second, depth);
    std::ranges::stable_sort(pending.begin() + first, pending.end(), {}, [](const auto& each) {
      const Node& child = *each.first;
      return std::tuple(child.leads_to_odd, child.leads_to_principal, child.members.ranks.size(),
                        child.members.other_count);
    });
  }

  std::deque<Node> nodes_{1};
  std::map<std::tuple<const Wait*, std::string, bool>, std::vector<Node*>> paths_;
};

}  // namespace

StackTree merge_stacks(const Positions& positions) {
  Merger merger;
  for (const Position& position : positions.all()) {
    merger.add(position);
    for (const LiveThread& thread : position.process->threads) {
      if (&thread == position.thread) continue;
      Position other = positions.of_thread(*position.process, thread);
      if (!other.wait->has_users_code) continue;
      other.doing = "another thread, " + other.doing;
      merger.add(other);
    }
  }
  return merger.take();
}

}  // namespace cutriage::analyzer
