// Visits every member of a struct, with no list of them to keep. Boost.PFR does the same, but
// Debian 12's Boost is older than it.
#pragma once

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <cstddef>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct AnyMember {
  template <typename Member>
  operator Member() const;
};

// The most initializers that the struct takes. A base class counts as one member.
template <typename Struct, typename... Members>
consteval std::size_t member_count() {
  if constexpr (requires { Struct{Members()..., AnyMember()}; }) {
    return member_count<Struct, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

// A structured binding must name every member, so a wrong count does not compile.
template <typename Struct, typename Visit>
void for_each_member(Struct& object, Visit visit) {
  constexpr std::size_t count = member_count<Struct>();
  static_assert(count >= 1 && count < 32);
  const auto visit_all = [&](auto&... members) { (visit(members), ...); };
#define CUTRIAGE_BIND(z, n, unused)                   \
  if constexpr (count == n) {                         \
    auto& [BOOST_PP_ENUM_PARAMS(n, member)] = object; \
    visit_all(BOOST_PP_ENUM_PARAMS(n, member));       \
  }
  BOOST_PP_REPEAT_FROM_TO(1, 32, CUTRIAGE_BIND, )
#undef CUTRIAGE_BIND
}

// A struct that adds members to a base cannot be bound, and needs an overload like this.
template <typename Visit>
void for_each_member(Frame& frame, Visit visit) {
  static_assert(member_count<Frame>() == 5, "visit the new member");
  visit(static_cast<recording::Frame&>(frame));
  visit(frame.kind);
  visit(frame.tool);
  visit(frame.likely_module);
  visit(frame.code);
}

}  // namespace cutriage::analyzer
