#pragma once

#include <cuda_runtime_api.h>

#include "scenarios.h"

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

// Exits with the error's text, as most programs do.
void check(cudaError_t result);
cudaStream_t new_stream();
void* allocate(std::size_t mebibytes);
void launch(const char* mangled_name, cudaStream_t stream = nullptr);

Scenarios memory_jobs();
Scenarios kernel_jobs();
Scenarios graph_jobs();
