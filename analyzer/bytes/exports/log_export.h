// Reads what a log service exports: JSON, JSON lines, CSV, or text with the newest line first.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/bytes/exports/record_readers.h"
#include "analyzer/bytes/exports/time_order.h"

namespace cutriage::analyzer {

struct ExportForm {
  RecordReader read;
  std::string text_field;    // if its name is not a known one
  bool has_streams = false;  // of several pods, whose lines must be told apart
  bool is_readable = true;   // false if it holds a log's text, but in no field that was found
};

// An empty list, or a header with no rows.
bool is_empty_export(std::string_view start);

// None for a plain log, and for data that is no log. `start` is the start of the file.
std::optional<ExportForm> export_form(std::string_view start);

// Gives the text, oldest first. False if the file is damaged; what came before has been taken.
bool read_export(ByteStream& stream, const ExportForm& form, const std::string& name,
                 const TimeOrder::Take& take);

}  // namespace cutriage::analyzer
