#include "runtime/driver_calls.h"

const int cudasim::release = CUDASIM_VERSION;
