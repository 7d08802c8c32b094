#include "analyzer/recordings/cuda/projected_pass.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "analyzer/recordings/cuda/model_layers.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

using recording::WeightedModule;

// Losses are taken in fp32.
constexpr double bytes_of_a_logit = 4;
// How many neighbours on each side are compared to find a module's place in its block.
constexpr std::ptrdiff_t most_compared_layers = 12;

// The measured layer whose neighbours agree the furthest with those of `wanted`, if any do.
const Layer* like_of(const Layers& layers, const Layer& wanted) {
  const auto agreeing = [&](const Layer& layer, std::ptrdiff_t way) {
    const auto [low, high] = std::minmax({&layer - layers.data(), &wanted - layers.data()});
    const auto most = std::min(most_compared_layers, way < 0 ? low : std::ssize(layers) - high - 1);
    std::ptrdiff_t count = 0;
    while (count < most &&
           are_alike(layers[low + (way * (count + 1))], layers[high + (way * (count + 1))]))
      ++count;
    return count;
  };
  const Layer* best = nullptr;
  std::ptrdiff_t furthest = 2;
  for (const Layer& layer : layers) {
    if (!layer.gain || !are_alike(layer, wanted)) continue;
    const std::ptrdiff_t count = agreeing(layer, -1) + agreeing(layer, 1);
    if (count < furthest) continue;
    best = &layer;
    furthest = count;
  }
  return best;
}

// A layer keeps its output. One that widens is followed by an activation function, and the other
// linear ones by about half as much in sums, masks and attention.
double guess_gain(const Layer& layer, const Layer& ruler) {
  const double rows = rows_at(layer, ruler);
  if (layer.kind != LayerKind::linear) return rows * layer.row;
  const bool has_bias = layer.module->smallest_weight < layer.module->largest_weight;
  // Without a bias, a layer that widens looks like one that narrows again.
  if (!has_bias && layer.width != 0)
    return 1.25 * rows * layer.weight / layer.width * bytes_of_a_logit;
  return rows * layer.row * (layer.row > layer.width ? 2 : 1.5);
}

// Sets `logits`, and returns the layer that makes them if it has weights.
const Layer* add_head(const Layers& layers, const Layer& ruler, const Layer* vocabulary,
                      ProjectedPass& pass) {
  const auto has_rows = [](const Layer& layer) { return layer.kind != LayerKind::other; };
  const Layer& last = *std::ranges::find_if(std::views::reverse(layers), has_rows);
  const Layer* head = last.kind == LayerKind::linear ? &last : nullptr;
  const double rows = rows_at(ruler, ruler);
  if (vocabulary == nullptr || vocabulary->row == 0) {
    if (head != nullptr && !has_layer(layers, LayerKind::convolution))
      pass.logits = rows * head->row;
    return head;
  }
  const double words = vocabulary->weight / vocabulary->row;
  // A head that shares its matrix may still have a bias, of 2 or 4 bytes a word.
  const bool shares_matrix = head == nullptr || (head->weight > words && head->weight < 5 * words);
  pass.assumes_tied_head = head == nullptr;
  pass.logits = rows * (shares_matrix ? words : head->weight / vocabulary->row) * bytes_of_a_logit;
  return head;
}

// A recurrent cell, or a block that all layers share. Only a module's first call is recorded, so
// later ones show as more than the last new module can have added.
bool calls_modules_again(const Layers& layers, const WeightedModule& running,
                         const recording::TensorOom& oom) {
  double most = 2 * static_cast<double>(std::max(running.largest_block, oom.requested));
  for (const Layer& layer : layers) most = std::max(most, layer.gain.value_or(0));
  return static_cast<double>(os::excess(oom.state.allocated, running.allocated_before)) > 2 * most;
}

// Whether the norm and the layers up to the next norm come again.
bool has_repeat_after(const Layers& layers, const Layer& norm) {
  const auto start = layers.begin() + (&norm - layers.data());
  const auto end = std::ranges::find(start + 1, layers.end(), LayerKind::norm, &Layer::kind);
  return end - start > 2 && !std::ranges::search(end, layers.end(), start, end, are_alike).empty();
}

// A transformer's block has two norms, and there may be one before it and one after.
bool has_single_block(const Layers& layers) {
  const auto norms = std::ranges::count(layers, LayerKind::norm, &Layer::kind);
  return norms >= 2 && norms <= 4 && !has_layer(layers, LayerKind::convolution) &&
         std::ranges::none_of(layers, [&](const Layer& each) {
           return each.kind == LayerKind::norm && has_repeat_after(layers, each);
         });
}

// The first embedding beyond all that was called, unless it is one of several for the first input.
const Layer* unseen_input_of(const Layers& layers) {
  const auto is_called = [](const Layer& layer) { return layer.module->turn != 0; };
  const auto rest = std::ranges::find_if(std::views::reverse(layers), is_called).base();
  const auto body = std::ranges::find(layers, LayerKind::linear, &Layer::kind);
  const auto found =
      std::ranges::find(std::max(rest, body), layers.end(), LayerKind::embedding, &Layer::kind);
  return found != layers.end() ? &*found : nullptr;
}

// A batch of images is no larger than a few times what the first layer makes of it.
double images_of(const Layer& layer, double other) {
  const bool takes_images = layer.module->turn == 1 && layer.kind == LayerKind::convolution;
  return takes_images && other < 4 * static_cast<double>(layer.module->largest_block) ? other : 0;
}

bool has_measured_twin(const Layers& layers, const Layer& layer) {
  return std::ranges::any_of(
      layers, [&](const Layer& each) { return each.gain && are_alike(each, layer); });
}

// Backward needs two gradients of a module's output, and has by then freed all later ones.
double added_by_backward(const std::vector<ModuleBlocks>& blocks) {
  double most = 0;
  double freed = 0;
  for (const auto& [size, gain] : std::views::reverse(blocks)) {
    most = std::max(most, (2 * size) - freed);
    freed += gain;
  }
  return most;
}

}  // namespace

std::optional<ProjectedPass> project_pass(const recording::TensorOom& oom) {
  if (oom.are_modules_earlier) return std::nullopt;
  const Layers layers = layers_of(oom.modules);
  const Layer* vocabulary = largest_embedding(layers);
  const Layer* ruler = ruler_of(layers, vocabulary);
  if (ruler == nullptr) return std::nullopt;
  ProjectedPass pass;
  const Layer* head = add_head(layers, *ruler, vocabulary, pass);

  const auto turn = [](const WeightedModule& module) { return module.turn; };
  const WeightedModule& running = *std::ranges::max_element(oom.modules, {}, turn);
  if (calls_modules_again(layers, running, oom)) return std::nullopt;
  const Layer* unseen_input = unseen_input_of(layers);
  const auto bytes = [&](recording::TensorClass of) {
    return static_cast<double>(oom.state.bytes.at(static_cast<std::size_t>(of)));
  };
  pass.activations = bytes(recording::TensorClass::activations) +
                     static_cast<double>(running.allocated_before) -
                     static_cast<double>(oom.state.allocated);
  for (const Layer& layer : layers) {
    if (layer.module->turn != 0) {
      pass.share_called += 1 / static_cast<double>(layers.size());
      pass.inputs += images_of(layer, bytes(recording::TensorClass::other));
    }
    if (&layer == head) continue;
    const Layer* like = layer.gain ? &layer : like_of(layers, layer);
    const double gain = like != nullptr ? like->gain.value_or(0) : guess_gain(layer, *ruler);
    pass.blocks.push_back({like != nullptr ? static_cast<double>(like->module->largest_block)
                                           : rows_at(layer, *ruler) * layer.row,
                           gain});
    if (layer.gain) continue;
    pass.activations += gain;
    if (like == nullptr) pass.guessed += gain;
    if (!has_measured_twin(layers, layer))
      pass.share_unlike += 1 / static_cast<double>(layers.size());
    if (unseen_input != nullptr && &layer >= unseen_input) pass.of_unseen_input += gain;
  }
  pass.added_by_backward = added_by_backward(pass.blocks);
  pass.may_repeat_block = pass.share_called < 0.999 && has_single_block(layers);
  return pass;
}

}  // namespace cutriage::analyzer
