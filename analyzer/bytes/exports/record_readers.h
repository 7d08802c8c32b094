// Cuts JSON, JSON lines, CSV, YAML and stamped text into records, a piece at a time.
#pragma once

#include <optional>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/bytes/exports/record.h"

namespace cutriage::analyzer {

// How the lines begin that people put around a JSON document.
inline constexpr std::string_view fence_or_comment = "`/";

// None unless the line is one JSON object.
std::optional<LogRecord> parse_json_record(std::string_view line);

// Each returns false for damaged input, after it has given the records before the damage.
using RecordReader = bool (*)(ByteStream& stream, const RecordSink& take);

// One document or several. A record is an element of any list, or a whole document.
bool read_json_records(ByteStream& stream, const RecordSink& take);
// A line that is not JSON gives a record with only `raw`.
bool read_json_lines(ByteStream& stream, const RecordSink& take);
// With commas, semicolons or tabs. Gives nothing unless one of the first lines is a header.
bool read_csv_records(ByteStream& stream, const RecordSink& take);
// YAML documents, which gcloud logging read prints unless it is given a format.
bool read_yaml_records(ByteStream& stream, const RecordSink& take);
// Paragraphs of NAME=VALUE, as from journalctl -o export.
bool read_journal_records(ByteStream& stream, const RecordSink& take);
// A record is a line that starts with a time, and the lines after it that have none.
bool read_stamped_lines(ByteStream& stream, const RecordSink& take);

}  // namespace cutriage::analyzer
