// cuGetProcAddress, which gives each function as the release that is asked for has it.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace {

// Of the variants that are newer than CUDA 10.1, from cudaTypedefs.h. Every caller wants the
// others.
constexpr auto first_releases = std::to_array<std::pair<std::string_view, int>>({
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuDeviceGetUuid_v2", 11040},
    {"cuDevicePrimaryCtxRelease_v2", 11000},
    {"cuDevicePrimaryCtxReset_v2", 11000},
    {"cuDevicePrimaryCtxSetFlags_v2", 11000},
    {"cuEventElapsedTime_v2", 12080},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphInstantiate_v2", 11000},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuIpcOpenMemHandle_v2", 11000},
    {"cuLaunchHostFunc_v2", 13010},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuMemcpy3DBatchAsync_v2", 13000},
    {"cuMemcpyBatchAsync_v2", 13000},
    {"cuMulticastBindAddr_v2", 13010},
    {"cuMulticastBindMem_v2", 13010},
    {"cuStreamBatchMemOp_v2", 11070},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
    {"cuStreamWaitValue32_v2", 11070},
    {"cuStreamWaitValue64_v2", 11070},
    {"cuStreamWriteValue32_v2", 11070},
    {"cuStreamWriteValue64_v2", 11070},
});

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define STUB(name, ...) BODY(name)
#define BODY(name) void address_of_##name() asm(#name);
#include CUDASIM_TABLE
#undef BODY
#define BODY(name) {#name, address_of_##name},
// NOLINTEND(bugprone-macro-parentheses)

constexpr auto entries = std::to_array<std::pair<std::string_view, void (*)()>>({
#include CUDASIM_TABLE
});

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" unsigned cuGetProcAddress_v2(const char* symbol, void** function, int version,
                                        std::uint64_t /*flags*/, unsigned* status) {
  static const auto* functions = new std::map(entries.begin(), entries.end());
  static const auto* releases = new std::map(first_releases.begin(), first_releases.end());
  *function = nullptr;
  for (const char* variant : {"", "_v2", "_v3", "_v4"}) {
    const auto found = functions->find(symbol + std::string(variant));
    if (found == functions->end()) continue;
    if (!releases->contains(found->first) || releases->at(found->first) <= version)
      *function = reinterpret_cast<void*>(found->second);
  }
  if (status != nullptr) *status = *function != nullptr ? 0 : 1;
  return 0;
}

extern "C" unsigned cuGetProcAddress(const char* symbol, void** function, int version,
                                     std::uint64_t flags) {
  constexpr unsigned not_found = 500;
  cuGetProcAddress_v2(symbol, function, version, flags, nullptr);
  return *function != nullptr ? 0 : not_found;
}
// NOLINTEND(misc-use-internal-linkage)
