#include "analyzer/recordings/live/flight_recorder.h"

#include <fmt/format.h>

#include <stdexcept>

#include "analyzer/bytes/plain_data.h"
#include "analyzer/model/live_stacks.h"
#include "analyzer/recordings/live/flight_record.h"
#include "lib/os/units.h"
#include "lib/recording/reader/rank.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t largest_dump = 128 * os::mib;
constexpr std::string_view pickle_start = "\x80";

std::string read_all(ByteStream& stream) {
  std::string bytes;
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    if (bytes.size() + block.size() > largest_dump) throw std::runtime_error("it is over 128 MiB");
    bytes += block;
  }
  return bytes;
}

}  // namespace

bool looks_like_flight_record(std::string_view start) {
  const auto has = [&](std::string_view word) { return contains(start.substr(0, 4096), word); };
  if (start.starts_with(pickle_start)) return has("pg_config") || has("profiling_name");
  static const RE2 first_key(
      R"re(\s*\{\s*"(?:comm_lib_version|nccl_version|entries|nccl_comm_state|pg_config|version)"\s*:)re");
  re2::StringPiece text = piece(start);
  return RE2::Consume(&text, first_key) && (has("\"pg_config\"") || has("\"collective_seq_id\""));
}

void read_flight_record(ByteStream& stream, const std::string& name, Evidence& evidence) {
  const auto explain = [&](const std::runtime_error& error) {
    return fmt::format("cannot read the Flight Recorder dump {}: {}", name, error.what());
  };
  int rank = 0;
  try {
    static const RE2 numbered(R"((\d{1,7})(?:\.[A-Za-z]\w*)*$)");
    if (!RE2::PartialMatch(base_name(name), numbered, &rank) || rank >= recording::most_ranks) {
      throw std::runtime_error("its name must end with its rank, as in nccl_trace_rank_3");
    }
    const std::string bytes = read_all(stream);
    const PlainData data = bytes.starts_with(pickle_start) ? PlainData::from_pickle(bytes)
                                                           : PlainData::from_json(bytes);
    LiveStacks& live_stacks = live_stacks_of(evidence);
    FlightRecord record = flight_record_of(data, bytes.size(), rank, live_stacks);
    record.source = name;
    // Of two dumps of one rank, the later counts.
    FlightRecord& kept = live_stacks.dumps[rank];
    if (record.newest_ns >= kept.newest_ns) kept = std::move(record);
  } catch (const PlainData::CutShort& error) {
    live_stacks_of(evidence).dumps.try_emplace(rank, FlightRecord{.source = name, .is_cut = true});
    throw CutDump(explain(error));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(explain(error));
  }
}

}  // namespace cutriage::analyzer
