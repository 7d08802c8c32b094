// Tells one call of a model from another by the lines that lead to it.
#pragma once

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// The frames around the outermost call of a PyTorch module. Empty if there is no such call.
Stack callers_of_model(const Stack& stack);

// `callers` without the inner lines that `other` has too, as of a helper that both go through.
// Empty if either is, or if they are the same.
Stack own_callers(const Stack& callers, const Stack& other);

}  // namespace cutriage::analyzer
