#include "lib/recording/reader/collective_reader.h"

#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/field_reader.h"

namespace cutriage::recording {

std::vector<Communicator> parse_communicators(const layout::ProcessFile& file) {
  std::vector<Communicator> result;
  for (const layout::Communicator& stored : file.communicators) {
    if (stored.id == 0) continue;
    Communicator& each =
        result.emplace_back(Communicator{stored.id, stored.rank, stored.size, stored.entered,
                                         stored.collective_ns, stored.exchange_ns});
    // The oldest slot of a full ring may have been half overwritten.
    const auto sound = std::min<std::uint64_t>(stored.entered, stored.collectives.size() - 1);
    for (std::uint64_t i = stored.entered - sound; i < stored.entered; ++i) {
      const layout::Collective& call = stored.collectives[i % stored.collectives.size()];
      const std::string signature =
          text_of(file.signatures[call.function % file.signatures.size()]);
      each.latest.push_back({signature.substr(0, signature.find('(')), call.elements, call.root,
                             call.datatype, call.reduction});
    }
  }
  return result;
}

}  // namespace cutriage::recording
