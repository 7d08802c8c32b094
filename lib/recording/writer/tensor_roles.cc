// The names are those of PyTorch 2.11 and 2.16, Transformers 5, Accelerate, Lightning 2,
// DeepSpeed 0.20, TensorFlow 2.22 and Keras 3.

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

constexpr Sign<Birth> layer_call{Birth::in_module, "keras/src/layers/layer.py", "__call__"};
constexpr Sign<Birth> compiled_call{
    Birth::in_module, "eager/polymorphic_function/polymorphic_function.py", "__call__"};
// In _call_impl, `self` may be a cell.
constexpr Sign<Birth> module_running{Birth::in_module, module_call.path, "_wrapped_call_impl"};
constexpr Sign<Birth> module_filling{Birth::weight, "torch/nn/", "_apply __init__"};

// The innermost frame that has a row decides, by the first such row.
constexpr auto births = std::to_array<Sign<Birth>>({
    module_call,
    layer_call,
    compiled_call,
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
    // ZeRO flattens or gathers the weights. Its copy of them in fp32 has no class.
    {Birth::weight, "deepspeed/runtime/",
     "flatten_dense_tensors_aligned *defragment* _partition_param* *all_gather* *allgather*"},
    {Birth::bucket, "deepspeed/runtime/zero/", "_setup_for_real_optimizer"},
    {Birth::backward, "deepspeed/runtime/zero/", "*reduce* *partition_grads"},
    {Birth::weight, "torch/nn/parallel/replicate.py", "*"},
    {Birth::weight, "torch/nn/", "_apply __init__ __deepcopy__"},
    {Birth::weight, "transformers/core_model_loading.py", "*"},
    {Birth::weight, "accelerate/", "set_module_tensor_to_device"},
    {Birth::optimizer, "keras/src/optimizers/", "*"},
    {Birth::backward, "tensorflow/python/eager/backprop.py", "gradient"},
    {Birth::weight, "keras/", "add_weight set_weights"},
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

// The innermost frame that shows the sign, counted from 1; 0 for none.
template <typename Meaning>
std::uint16_t frame_showing(const layout::PythonStack& stack, const Sign<Meaning>& sign) {
  for (std::uint16_t i = 0; i < stack.depth; ++i) {
    if (shows(stack, i, sign)) return i + 1;
  }
  return 0;
}

void add_model_call(const layout::PythonStack& stack, TensorRole& role) {
  std::uint32_t hash = 0;
  for (std::size_t i = stack.depth; i-- > 0;) {
    const bool is_compiled = shows(stack, i, compiled_call);
    if (is_compiled || shows(stack, i, module_call) || shows(stack, i, layer_call)) {
      role.model_call = hash | 1U;
      role.phase = is_compiled ? Phase::compiled : Phase::forward;
      if (role.birth == Birth::other) role.birth = Birth::in_module;
      return;
    }
    hash = (hash + stack.frames[i].line) * 0x9e3779b1;
  }
}

TensorRole birth_of(const layout::PythonStack& stack) {
  for (std::size_t i = 0; i < stack.depth; ++i) {
    for (const Sign<Birth>& sign : births) {
      if (!shows(stack, i, sign)) continue;
      const Phase phase = has_part(sign.path, "/optim")     ? Phase::optimizer
                          : sign.meaning == Birth::weight   ? Phase::loading
                          : sign.meaning == Birth::backward ? Phase::backward
                                                            : Phase::unknown;
      return {sign.meaning, phase};
    }
  }
  return {};
}

}  // namespace

TensorRole role_of(const layout::PythonStack& stack) {
  TensorRole role = birth_of(stack);
  add_model_call(stack, role);
  if (role.birth == Birth::weight) role.module_frame = frame_showing(stack, module_filling);
  if (role.birth == Birth::in_module) role.module_frame = frame_showing(stack, module_running);
  for (const Sign<Phase>& sign : phases) {
    if (frame_showing(stack, sign) == 0) continue;
    role.phase = sign.meaning;
    break;
  }
  return role;
}

}  // namespace cutriage::recording
