#include "analyzer/reports/content/package_names.h"

#include "analyzer/model/frame_names.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

std::string place_in_package(const Frame& frame) {
  static const RE2 installed(
      R"(.*/(?:(?:site|dist)-packages|lib(?:64)?/python[\d.]+t?)/([\w.]+)/(.+/)?[^/]+)",
      pattern_options());
  std::string package;
  std::string folders;
  if (!frame.python || !RE2::FullMatch(frame.file, installed, &package, &folders))
    return frame_place(frame);
  return package + (folders.empty() ? "/" : "/.../") + frame_place(frame);
}

}  // namespace cutriage::analyzer
