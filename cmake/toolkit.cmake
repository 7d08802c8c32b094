# The CUDA toolkit is optional. With it come the CUPTI back end, samples for a real GPU, and checks
# of our declarations against NVIDIA's.
if(NOT CMAKE_CROSSCOMPILING AND NOT CUTRIAGE_PORTABLE_TOOLCHAIN)
  find_package(CUDAToolkit QUIET)
endif()
if(TARGET CUDA::cudart AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 CUDA_HEADERS)
  set(extras ${CUDAToolkit_BIN_DIR}/../extras/CUPTI)
  find_path(CUPTI_HEADERS cupti.h HINTS ${CUDA_HEADERS} ${extras}/include)
  find_library(CUPTI_LIBRARY cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${extras}/lib64)
endif()
