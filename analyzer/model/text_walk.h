// Reaches every string inside a value, for masking and anonymizing. It fails closed: a new member
// is visited unless it is listed as an id, and a type that it cannot open does not compile.
#pragma once

#include <array>
#include <ranges>
#include <type_traits>
#include <variant>

#include "analyzer/model/members.h"
#include "analyzer/model/report_texts.h"
#include "lib/symbols/demangle.h"

namespace cutriage::analyzer {

// The strings that programs match on, and that hold none of a job's words. They are not visited,
// nor are the keys of maps, sets and pairs.
template <typename Struct>
inline constexpr std::array<std::string Struct::*, 0> ids_of{};

#define CUTRIAGE_IDS(Struct, ...) \
  template <>                     \
  inline constexpr auto ids_of<Struct> = std::to_array<std::string Struct::*>({__VA_ARGS__})

CUTRIAGE_IDS(Report, &Report::signature);
CUTRIAGE_IDS(Diagnosis, &Diagnosis::cause, &Diagnosis::rule, &Diagnosis::signature);
CUTRIAGE_IDS(Survived, &Survived::cause);
CUTRIAGE_IDS(Alarm, &Alarm::kind, &Alarm::cause);
CUTRIAGE_IDS(ExplainedEvent, &ExplainedEvent::kind, &ExplainedEvent::basis, &ExplainedEvent::rule);
CUTRIAGE_IDS(Suspect, &Suspect::name);
CUTRIAGE_IDS(Frame, &Frame::kind, &Frame::tool);
CUTRIAGE_IDS(MemorySite, &MemorySite::kind);
CUTRIAGE_IDS(HostAllocation, &HostAllocation::function);
CUTRIAGE_IDS(HostMemory, &HostMemory::limit_kind);
CUTRIAGE_IDS(PendingKernel, &PendingKernel::precision);
CUTRIAGE_IDS(ProfilerCall, &ProfilerCall::function, &ProfilerCall::action);
CUTRIAGE_IDS(DeviceMemory, &DeviceMemory::uuid);
CUTRIAGE_IDS(GpuState, &GpuState::uuid);
CUTRIAGE_IDS(Metadata, &Metadata::ending);
CUTRIAGE_IDS(Experiment, &Experiment::id);
CUTRIAGE_IDS(UntestedSuspect, &UntestedSuspect::suspect);
CUTRIAGE_IDS(Confirmation, &Confirmation::stopped);

template <typename T>
void walk_texts(T& value, const TextVisitor& visit) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> ||
                std::is_same_v<T, const std::string>) {
    return;
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!value.empty()) visit(value);
  } else if constexpr (std::ranges::range<T>) {
    for (auto& item : value) walk_texts(item, visit);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) walk_texts(*value, visit);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    std::visit([&](auto& held) { walk_texts(held, visit); }, value);
  } else if constexpr (requires { typename T::second_type; }) {
    walk_texts(value.second, visit);
  } else {
    // A mangled name holds the lengths of its parts, which a replacement would make wrong.
    if constexpr (std::is_same_v<T, recording::Call>)
      value.kernel = symbols::demangle_symbol(value.kernel);
    for_each_member(value, [&](auto& member) {
      for (const auto id : ids_of<T>) {
        if (static_cast<const void*>(&(value.*id)) == &member) return;
      }
      walk_texts(member, visit);
    });
  }
}

}  // namespace cutriage::analyzer
