#include "analyzer/recordings/cuda/model_layers.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <tuple>

#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

using recording::WeightedModule;

// PyTorch hands out a large block whole if splitting it would leave no more than this.
constexpr double unsplit_remainder = 1 << 20;

LayerKind kind_of_layer(const WeightedModule& module) {
  static const RE2 embedding("Embedding$");
  static const RE2 convolution("Conv.*[123]d$");
  static const RE2 linear("Linear|Conv1D$");  // GPT-2's name for one
  if (module.name.find("Norm") != std::string::npos) return LayerKind::norm;
  if (RE2::PartialMatch(module.name, convolution)) return LayerKind::convolution;
  if (RE2::PartialMatch(module.name, linear)) return LayerKind::linear;
  // Rotary embeddings have only a few frequencies.
  const bool is_table = module.name.find("Rotary") == std::string::npos;
  return is_table && RE2::PartialMatch(module.name, embedding) ? LayerKind::embedding
                                                               : LayerKind::other;
}

// A norm's weight and a bias are as long as one row of the output.
void add_widths(Layers& layers) {
  const bool has_stages = has_layer(layers, LayerKind::convolution);
  const auto last_norm =
      std::ranges::find(std::views::reverse(layers), LayerKind::norm, &Layer::kind);
  double width = last_norm != layers.rend() ? last_norm->weight : 0;
  double stage = width;
  const bool has_norms = width != 0;
  for (Layer& layer : std::views::reverse(layers)) {
    const auto bias = static_cast<double>(layer.module->smallest_weight);
    const bool has_bias = bias < layer.weight && layer.kind != LayerKind::other;
    if (layer.kind == LayerKind::norm && has_stages) {
      width = layer.weight;
    } else if (!has_norms && has_bias) {
      width = width == 0 ? bias : std::min(width, bias);
    }
    stage = std::min(stage, width);
    layer.width = width;
    layer.stage = has_stages ? stage : 0;
    if (layer.kind != LayerKind::other)
      layer.row = has_bias && layer.kind != LayerKind::norm ? bias : width;
  }
}

void add_gains(Layers& layers) {
  std::map<std::uint32_t, Layer*> by_turn;
  for (Layer& layer : layers) by_turn[layer.module->turn] = &layer;
  by_turn.erase(0);
  Layer* previous = nullptr;
  for (Layer* layer : std::views::values(by_turn)) {
    if (previous != nullptr) {
      previous->gain = static_cast<double>(layer->module->allocated_before) -
                       static_cast<double>(previous->module->allocated_before);
    }
    previous = layer;
  }
}

// A model that ends in a norm uses its embedding as its output layer.
double weights_of_products(const Layers& layers) {
  double sum = 0;
  LayerKind last = LayerKind::other;
  for (const Layer& layer : layers) {
    if (layer.kind == LayerKind::linear || layer.kind == LayerKind::convolution)
      sum += layer.weight;
    if (layer.kind != LayerKind::other) last = layer.kind;
  }
  const Layer* vocabulary = largest_embedding(layers);
  return sum + (vocabulary != nullptr && last == LayerKind::norm ? vocabulary->weight : 0);
}

}  // namespace

Layers layers_of(const std::vector<WeightedModule>& modules) {
  Layers layers;
  layers.reserve(modules.size());
  for (const WeightedModule& module : modules)
    layers.push_back({&module, kind_of_layer(module), static_cast<double>(module.largest_weight)});
  add_widths(layers);
  add_gains(layers);
  return layers;
}

bool has_layer(const Layers& layers, LayerKind kind) {
  return std::ranges::find(layers, kind, &Layer::kind) != layers.end();
}

bool are_alike(const Layer& one, const Layer& other) {
  const double slack =
      std::min(one.weight, other.weight) > unsplit_remainder ? unsplit_remainder : 0;
  return std::abs(one.weight - other.weight) <= slack && one.stage == other.stage &&
         (one.row == other.row || one.row == one.width || other.row == other.width) &&
         one.module->name == other.module->name;
}

const Layer* ruler_of(const Layers& layers, const Layer* vocabulary) {
  if (vocabulary != nullptr && vocabulary->module->turn != 0 && vocabulary->row != 0)
    return vocabulary;
  const auto rank = [](const Layer& each) {
    const double rows = static_cast<double>(each.module->largest_block) / each.row;
    return std::tuple(each.kind == LayerKind::norm && each.weight == each.width,
                      -rows * each.stage * each.stage, each.module->turn);
  };
  const Layer* ruler = nullptr;
  for (const Layer& layer : layers) {
    if (layer.module->turn == 0 || layer.row == 0 || layer.kind == LayerKind::embedding) continue;
    if (ruler == nullptr || rank(layer) > rank(*ruler)) ruler = &layer;
  }
  return ruler;
}

const Layer* largest_embedding(const Layers& layers) {
  const auto table = [](const Layer& each) {
    return each.kind == LayerKind::embedding ? each.weight : 0;
  };
  const auto largest = std::ranges::max_element(layers, {}, table);
  return largest != layers.end() && table(*largest) != 0 ? &*largest : nullptr;
}

double rows_at(const Layer& layer, const Layer& ruler) {
  const double shrinking = layer.stage > ruler.stage ? ruler.stage / layer.stage : 1;
  return static_cast<double>(ruler.module->largest_block) / ruler.row * shrinking * shrinking;
}

// The first linear layer reads the stream, so its weight tells how many numbers it makes. In the
// type of the weights, a row of those is as long as its bias, or else some times the stream. With
// few tokens, its largest block is instead the copy of its weight.
Precision precision_of(const Layers& layers) {
  const Layer* ruler = ruler_of(layers, largest_embedding(layers));
  const auto first = std::ranges::find_if(layers, [](const Layer& each) {
    return each.kind == LayerKind::linear && each.module->turn != 0 && each.width != 0;
  });
  if (ruler == nullptr || first == layers.end()) return {};
  const auto block = static_cast<double>(first->module->largest_block);
  const double row = block / rows_at(*first, *ruler);
  const bool is_half = row < 3 * first->weight / first->width;
  const bool is_cast = (is_half && std::abs(std::fmod(row / first->row, 1) - 0.5) < 0.2) ||
                       std::abs((block / first->weight) - 0.5) < 0.02;
  return {is_half, is_cast ? weights_of_products(layers) / 2 : 0};
}

}  // namespace cutriage::analyzer
