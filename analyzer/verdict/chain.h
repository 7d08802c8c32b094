// The third stage of a verdict: walks back from a run's ending, and finds what led to it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyzer/verdict/finding.h"

namespace cutriage::analyzer {

// Why a finding is on the chain that leads to the ending, or is not.
enum class Link : std::uint8_t {
  last,          // nothing shows that the job went on
  adjoining,     // no real work lies between it and a later finding of the chain
  same_process,  // its process ended, and the launcher's report names that process
  lasting,       // it held until the end, and nothing else failed
  asked_for,     // --fail-on ended the job for it
  // The rest are off the chain.
  harmless,
  got_past,     // the rules know that the job recovered
  outlived,     // real work followed
  unconnected,  // it was caught or only logged, and the ending needs no other cause
};

inline bool is_on_chain(Link link) { return link < Link::harmless; }

// A link for each finding.
std::vector<Link> link_findings(std::span<const Finding> findings, const Evidence& run);

}  // namespace cutriage::analyzer
