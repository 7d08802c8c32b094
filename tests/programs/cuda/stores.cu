// Kernels for GPU core dumps: several in one cubin, with stores that are inlined or called.

__device__ __forceinline__ void store(float* values, long index) {
  values[index] = 1;  // the store
}

__device__ __forceinline__ void store_row(float* values, long row) {
  store(values, row * 64);  // in store_row
}

__device__ __noinline__ void store_far(float* values, long row) {
  store(values, row * 32);  // in store_far
}

__global__ void clear(float* values) { values[threadIdx.x] = 0; }

__global__ void inlines(float* values, long row) {
  store_row(values, row + threadIdx.x);  // in inlines
}

__global__ void calls(float* values, long row) {
  store_far(values, row);  // in calls
}
