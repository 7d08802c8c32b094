// Describes each wrapped function. The description is computed from its table row at compile time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace cutriage::injector::cuda {

enum class Api : std::uint8_t { runtime, driver, cupti, nccl };

// What a call does. Calls with an effect before `none` are only observed: they get no entry in a
// ring, and their errors are not recorded.
enum class Effect : std::uint8_t {
  look_up,
  register_kernel,
  name_kernel,
  alias_kernel,
  list_kernels,
  list_functions,
  fill_graph,
  set_kernel_node,
  set_child_node,
  set_node,
  drop_graph,
  follow_event,
  configure_launch,
  tell_device,
  subscribe,
  unsubscribe,
  set_up_profiling,
  enable_activity,
  disable_activity,
  none,
  probe,
  select_device,
  reset_device,
  retain_context,
  create_context,
  destroy_context,
  select_context,
  push_context,
  pop_context,
  tell_memory,
  allocate,
  allocate_managed,
  allocate_pinned,
  allocate_ordered,
  set_pool,
  free,
  create_physical,
  retain_physical,
  release_physical,
  map,
  unmap,
  copy,
  blocking_copy,
  upload,
  launch,
  begin_capture,
  end_capture,
  mark_event,
  wait_for_device,
  wait_for_stream,
  wait_for_event,
  poll_stream,
  poll_event,
  start_range,
  stop_range,
  join,
  join_all,
  split,
  leave,
  collective,
  exchange,
};

// clang-format off
#define CUTRIAGE_ROLES(ROLE)                                                                       \
  ROLE(pointer) ROLE(bytes) ROLE(pitch) ROLE(width) ROLE(height) ROLE(handle) ROLE(config)         \
  ROLE(stream) ROLE(event) ROLE(device) ROLE(context) ROLE(kernel) ROLE(original) ROLE(name)       \
  ROLE(kind) ROLE(value) ROLE(free) ROLE(total) ROLE(uuid) ROLE(function) ROLE(version) ROLE(flags)\
  ROLE(communicator) ROLE(id) ROLE(ids) ROLE(rank) ROLE(size) ROLE(color) ROLE(elements)           \
  ROLE(datatype) ROLE(reduction) ROLE(root) ROLE(graph)
// clang-format on

// The names by which effects find their arguments.
#define CUTRIAGE_ROLE(name) name,
enum class Role : std::uint8_t { CUTRIAGE_ROLES(CUTRIAGE_ROLE) };
#undef CUTRIAGE_ROLE
#define CUTRIAGE_ROLE(name) #name,
inline constexpr auto role_names = std::to_array<std::string_view>({CUTRIAGE_ROLES(CUTRIAGE_ROLE)});
#undef CUTRIAGE_ROLE

inline constexpr std::uint8_t most_arguments = 11;

// Holds no pointer, so that the table of functions is not relocated at the start of each process.
template <std::size_t Room>
class InlineText {
 public:
  consteval explicit InlineText(std::string_view text) : size_(text.size()) {
    std::ranges::copy(text, chars_.begin());
    chars_.at(text.size()) = '\0';
  }
  [[nodiscard]] constexpr const char* c_str() const { return chars_.data(); }
  [[nodiscard]] constexpr std::string_view view() const { return {chars_.data(), size_}; }

 private:
  std::array<char, Room> chars_{};
  std::size_t size_;
};

struct Function {
  consteval Function(Api of_api, std::string_view name, unsigned first_version, Effect meaning,
                     std::string_view argument_list)
      : symbol(name),
        base(name.substr(0, name.find('_', 2))),
        arguments(argument_list),
        since(first_version),
        api(of_api),
        effect(meaning) {
    per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
    places.fill(most_arguments);
    std::string_view rest = argument_list.substr(1, argument_list.size() - 2);
    for (std::uint8_t place = 0; !rest.empty(); ++place) {
      std::string_view word = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(word.size() + 2, rest.size()));
      if (word.ends_with('_')) {
        word.remove_suffix(1);
      } else {
        shown.at(shown_count++) = place;
        shown_mask |= 1U << place;
      }
      for (std::size_t role = 0; role < role_names.size(); ++role) {
        if (role_names[role] == word) places[role] = place;
      }
    }
  }

  InlineText<48> symbol;
  InlineText<48> base;        // without _v2 or _ptsz
  InlineText<128> arguments;  // "(pointer, bytes)"
  unsigned since;
  Api api;
  Effect effect;
  bool per_thread = false;
  std::uint8_t shown_count = 0;
  std::uint16_t shown_mask = 0;
  std::array<std::uint8_t, 6> shown{};
  std::array<std::uint8_t, role_names.size()> places{};  // most_arguments for a role that it lacks
};

// One for each row, in the order of the tables.
extern const std::span<const Function> functions;

// Null if it is not wrapped. Calls nothing unless the name begins like one of CUDA's or NCCL's.
const Function* function_named(const char* symbol);

inline std::uint32_t row_of(const Function& function) { return &function - functions.data(); }

}  // namespace cutriage::injector::cuda
