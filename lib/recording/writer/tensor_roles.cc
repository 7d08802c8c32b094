// The names are those of PyTorch 2.11 and 2.16, Transformers 5, Accelerate and Lightning 2.

#include "lib/recording/writer/tensor_roles.h"

#include <string_view>

namespace cutriage::recording {
namespace {

using layout::Birth;

template <typename Meaning>
struct Sign {
  Meaning meaning;
  std::string_view path;       // a part of the frame's path
  std::string_view functions;  // separated by spaces; a * at either end stands for any text
};

constexpr Sign<Birth> module_call{Birth::in_module, "torch/nn/modules/module.py",
                                  "_call_impl _wrapped_call_impl"};

// The innermost frame that has a row decides, by the first such row.
constexpr auto births = std::to_array<Sign<Birth>>({
    module_call,
    // An optimizer calls its closure, which under Lightning is the whole training step.
    {Birth::other, "", "*closure* training_step"},
    // SGD makes its momentum where it updates. The others make only temporaries there.
    {Birth::optimizer, "torch/optim/", "*_tensor_sgd"},
    {Birth::other, "torch/optim/", "_multi_tensor_* _single_tensor_*"},
    {Birth::optimizer, "torch/optim/", "*"},
    {Birth::other, "torch/distributed/utils.py", "_to_kwargs"},
    {Birth::bucket, "torch/nn/parallel/distributed.py", "_ddp_init_helper _pre_forward"},
    {Birth::backward, "torch/distributed/fsdp/", "*reduce* *grad* *post_backward*"},
    {Birth::weight, "torch/distributed/fsdp/", "*shard* *all_gather* *init* *move_* *flat*"},
    {Birth::weight, "torch/nn/parallel/replicate.py", "*"},
    {Birth::weight, "torch/nn/", "_apply __init__ __deepcopy__"},
    {Birth::weight, "transformers/core_model_loading.py", "*"},
    {Birth::weight, "accelerate/", "set_module_tensor_to_device"},
    {Birth::weight, "", "from_pretrained load_model load_weights"},
});

// The first row that any frame has decides.
constexpr auto phases = std::to_array<Sign<Phase>>({
    {Phase::saving, "", "save save_pretrained save_model *save_checkpoint save_state"},
    {Phase::generation, "", "generate"},
    {Phase::evaluation, "",
     "eval evaluate evaluation evaluation_loop eval_step eval_epoch eval_model evaluate_model "
     "validate validation validation_step test_step predict predict_step prediction_step"},
    {Phase::loading, "", "load load_file load_state_dict *load_checkpoint *load_from_checkpoint"},
});

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_named(std::string_view function, std::string_view names) {
  while (!names.empty()) {
    std::string_view name(names.data(), std::min(names.find(' '), names.size()));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const bool any_start = name.starts_with('*');
    name.remove_prefix(any_start ? 1 : 0);
    const bool any_end = name.ends_with('*');
    name.remove_suffix(any_end ? 1 : 0);
    if (any_start && any_end ? has_part(function, name)
        : any_start          ? function.ends_with(name)
        : any_end            ? function.starts_with(name)
                             : function == name) {
      return true;
    }
  }
  return false;
}

template <typename Meaning>
bool shows(const layout::PythonStack& stack, std::size_t index, const Sign<Meaning>& sign) {
  const layout::PythonFrame& frame = stack.frames[index];
  if (!is_named(&stack.texts[frame.function], sign.functions)) return false;
  std::array<char, 1024> path;
  const std::string_view folder = &stack.texts[frame.folder];
  const std::string_view file = &stack.texts[frame.file];
  if (folder.size() + file.size() > path.size()) return false;
  std::ranges::copy(file, std::ranges::copy(folder, path.begin()).out);
  return has_part({path.data(), folder.size() + file.size()}, sign.path);
}

template <typename Meaning>
bool any_frame_shows(const layout::PythonStack& stack, const Sign<Meaning>& sign) {
  for (std::size_t i = 0; i < stack.depth; ++i) {
    if (shows(stack, i, sign)) return true;
  }
  return false;
}

std::uint32_t model_call_of(const layout::PythonStack& stack) {
  std::uint32_t hash = 0;
  for (std::size_t i = stack.depth; i-- > 0;) {
    if (shows(stack, i, module_call)) return hash | 1U;
    hash = (hash + stack.frames[i].line) * 0x9e3779b1;
  }
  return 0;
}

TensorRole birth_of(const layout::PythonStack& stack) {
  for (std::size_t i = 0; i < stack.depth; ++i) {
    for (const Sign<Birth>& sign : births) {
      if (!shows(stack, i, sign)) continue;
      const Phase phase = sign.path == "torch/optim/"     ? Phase::optimizer
                          : sign.meaning == Birth::weight ? Phase::loading
                                                          : Phase::unknown;
      return {sign.meaning, phase};
    }
  }
  return {};
}

}  // namespace

TensorRole role_of(const layout::PythonStack& stack) {
  TensorRole role = birth_of(stack);
  role.model_call = model_call_of(stack);
  if (role.model_call != 0) {
    role.phase = Phase::forward;
    if (role.birth == Birth::other) role.birth = Birth::in_module;
  }
  for (const Sign<Phase>& sign : phases) {
    if (!any_frame_shows(stack, sign)) continue;
    role.phase = sign.meaning;
    break;
  }
  return role;
}

}  // namespace cutriage::recording
