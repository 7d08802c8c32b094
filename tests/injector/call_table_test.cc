#include "injector/cuda/call_table.h"

#include <gtest/gtest.h>

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>

namespace {

// Whether two function types pass the same things in the same registers.
template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool same_abi(OurResult (* /*ours*/)(Ours...), TheirResult (* /*theirs*/)(Theirs...)) {
  return sizeof(OurResult) == sizeof(TheirResult) &&
         ((sizeof(Ours) == sizeof(Theirs) &&
           std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>) &&
          ...);
}

TEST(CallTable, EachRowAgreesWithTheToolkitsHeader) {
#define CHECK_ROW(name, parameters, arguments)                                              \
  EXPECT_TRUE(same_abi(static_cast<int(*) parameters>(nullptr), decltype (&name)(nullptr))) \
      << #name;
  CUTRIAGE_CUDA_CALLS(CHECK_ROW)
}

}  // namespace
#else
TEST(CallTable, EachRowAgreesWithTheToolkitsHeader) {
  GTEST_SKIP() << "no CUDA toolkit is installed";
}
#endif
