#pragma once

#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
