// The libraries whose symbols have versions. The preprocessor also reads this file for the version
// script, so it holds only macros.
#pragma once

// ROW(number like CUDART_VERSION, symbol version, ...). The symbol version is also the library's
// SONAME. A caller that was linked to a release that is not listed passes by untouched.
// clang-format off
#define CUTRIAGE_RUNTIME_RELEASES(ROW, ...)                                                        \
  ROW(8000, libcudart.so.8.0, __VA_ARGS__)                                                         \
  ROW(9000, libcudart.so.9.0, __VA_ARGS__)                                                         \
  ROW(9010, libcudart.so.9.1, __VA_ARGS__)                                                         \
  ROW(9020, libcudart.so.9.2, __VA_ARGS__)                                                         \
  ROW(10000, libcudart.so.10.0, __VA_ARGS__)                                                       \
  ROW(10010, libcudart.so.10.1, __VA_ARGS__)                                                       \
  ROW(10020, libcudart.so.10.2, __VA_ARGS__)                                                       \
  ROW(11000, libcudart.so.11.0, __VA_ARGS__)                                                       \
  ROW(12000, libcudart.so.12, __VA_ARGS__)                                                         \
  ROW(13000, libcudart.so.13, __VA_ARGS__)

#define CUTRIAGE_CUPTI_RELEASES(ROW, ...)                                                          \
  ROW(10010, libcupti.so.10.1, __VA_ARGS__)                                                        \
  ROW(10020, libcupti.so.10.2, __VA_ARGS__)                                                        \
  ROW(11000, libcupti.so.11.0, __VA_ARGS__)                                                        \
  ROW(11010, libcupti.so.11.1, __VA_ARGS__)                                                        \
  ROW(11020, libcupti.so.11.2, __VA_ARGS__)                                                        \
  ROW(11030, libcupti.so.11.3, __VA_ARGS__)                                                        \
  ROW(11040, libcupti.so.11.4, __VA_ARGS__)                                                        \
  ROW(11050, libcupti.so.11.5, __VA_ARGS__)                                                        \
  ROW(11060, libcupti.so.11.6, __VA_ARGS__)                                                        \
  ROW(11070, libcupti.so.11.7, __VA_ARGS__)                                                        \
  ROW(11080, libcupti.so.11.8, __VA_ARGS__)                                                        \
  ROW(12000, libcupti.so.12, __VA_ARGS__)                                                          \
  ROW(13000, libcupti.so.13, __VA_ARGS__)
// clang-format on
