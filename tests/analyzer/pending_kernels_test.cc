#include "analyzer/recordings/cuda/pending_kernels.h"

#include <gtest/gtest.h>

namespace cutriage::analyzer {
namespace {

TEST(KernelSuspicion, AVendorsKernelIsKnownByItsOwnNameAndNotByItsParameters) {
  EXPECT_EQ(suspicion_of("void lltm<float>(at::GenericPackedTensorAccessor<float, 2ul>)"), 2);
  EXPECT_EQ(suspicion_of("(anonymous namespace)::lookup(float*)"), 2);
  EXPECT_EQ(suspicion_of("void (anonymous namespace)::softmax_warp_backward<float, 8>(float*)"), 0);
  EXPECT_EQ(suspicion_of("void (anonymous namespace)::indexing_backward_kernel<float, 4>(long*)"),
            1);
  EXPECT_EQ(suspicion_of("void at::native::vectorized_gather_kernel<16, long>(char*)"), 1);
  EXPECT_EQ(
      suspicion_of("void at::native::(anonymous namespace)::multi_tensor_apply_kernel<int>(int)"),
      0);
  EXPECT_EQ(suspicion_of("ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)"), 0);
  EXPECT_EQ(suspicion_of("(a CUDA graph)"), 0);
}

}  // namespace
}  // namespace cutriage::analyzer
