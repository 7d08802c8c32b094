// What the sizes of its modules' weights and outputs tell of a model.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::analyzer {

enum class LayerKind : std::uint8_t { embedding, norm, convolution, linear, other };

struct Layer {
  const recording::WeightedModule* module = nullptr;
  LayerKind kind = LayerKind::other;
  double weight = 0;
  double row = 0;    // bytes of its output for one token or pixel; 0 if they are not known
  double width = 0;  // the same, of the stream that runs through its block
  double stage = 0;  // in a model that trades pixels for channels, the least width from here on
  std::optional<double> gain;  // of the pool, from its call to that of the next module
};
using Layers = std::vector<Layer>;

// `modules` must outlive the result.
Layers layers_of(const std::vector<recording::WeightedModule>& modules);

bool has_layer(const Layers& layers, LayerKind kind);
bool are_alike(const Layer& one, const Layer& other);
const Layer* largest_embedding(const Layers& layers);

// The called layer whose output tells how many tokens or pixels the batch has. A norm may work in
// a wider type than its weight, so the vocabulary's embedding is better. The first layers of a
// stage still have the pixels of the stage before, so the layer with the fewest is best.
const Layer* ruler_of(const Layers& layers, const Layer* vocabulary);

// The layer's tokens or pixels. Twice the channels go with half the height and half the width.
double rows_at(const Layer& layer, const Layer& ruler);

struct Precision {
  bool has_half_outputs = false;  // linear layers make 2 bytes a number
  double cast_weights = 0;        // bytes of autocast's copies, which a pass keeps for backward
};

// That of fp32, if no linear layer has been called.
Precision precision_of(const Layers& layers);

}  // namespace cutriage::analyzer
