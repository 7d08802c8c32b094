// Which Python package a frame is in. Many have a trainer.py, a torch.py or an __init__.py.
#pragma once

#include <string>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Like frame_place, but with the package of an installed file: "safetensors/torch.py:359", or
// "torch/.../linear.py:134" for a file deeper in it.
std::string place_in_package(const Frame& frame);

}  // namespace cutriage::analyzer
