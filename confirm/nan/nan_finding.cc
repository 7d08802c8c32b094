#include "confirm/nan/nan_finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

using analyzer::FirstNan;

struct NanReason {
  std::string_view id;
  std::string_view explanation;
  std::string_view fix;
  bool is_made_there = true;  // rather than first seen there
};

// The last is for any other reason.
constexpr auto nan_reasons = std::to_array<NanReason>({
    {"range", "The result is beyond float16's range.",
     "Use bf16, or do this operation in fp32, with autocast off around it."},
    {"epsilon", "It divided by zero: the optimizer's eps rounds to 0 in float16.",
     "Keep the weights in fp32 and use autocast, or use bf16 weights."},
    {"zero", "A division, root or logarithm met a zero.",
     "Keep that value away from zero, as in (x + 1e-6).sqrt() or x.clamp_min(1e-6).log(). A root "
     "or a norm has no finite gradient at zero."},
    {"negative", "A root or logarithm met a negative number.",
     "Clamp its input, or find out why that is negative."},
    {"masked", "It made NaN from a mask's infinities.",
     "Check for a row that is masked whole, or a mask multiplied by 0. Fill with "
     "torch.finfo(dtype).min rather than -inf."},
    {"overflow", "The result is beyond the range of its dtype.",
     "If the inputs are huge, training has diverged: lower the learning rate, and clip gradients. "
     "For exp, use logsumexp or log_softmax."},
    {"mask", "The job supplied that infinity itself, as for a mask, and it reached the loss.",
     "Leave masked positions out of the loss.", false},
    {"data", "No operation computed it, so it came in with the data or from a constant.",
     "Check that step's batch with torch.isfinite, and repair or drop the bad samples.", false},
    {"unseen", "It was made out of the probe's sight.",
     "Check the checkpoint that was loaded, the other ranks, and any custom kernel before that "
     "line.",
     false},
    {"jax", "JAX stops at its first NaN, even one that the job would have masked.",
     "Check that operation's inputs for a zero, an infinity or a negative number."},
    {"other", "Its inputs were finite.", "Check that the operation is defined for those inputs."},
});

const NanReason& reason_of(const FirstNan& nan) {
  return *std::find_if(nan_reasons.begin(), nan_reasons.end() - 1,
                       [&](const NanReason& each) { return each.id == nan.reason; });
}

std::string origin_sentence(const FirstNan& nan) {
  std::string text =
      fmt::format("The first NaN or infinity {} {}",
                  reason_of(nan).is_made_there ? "came from" : "was first seen at", nan.operation);
  if (!nan.dtype.empty()) text += fmt::format(" ({}, {})", nan.dtype, nan.phase);
  if (!nan.module.empty()) text += ", in module " + nan.module;
  if (nan.line > 0) text += fmt::format(", at {}:{}", base_name(nan.file), nan.line);
  if (nan.step >= 0) text += fmt::format(", in step {}", nan.step);
  if (nan.rank >= 0) text += fmt::format(" of rank {}", nan.rank);
  return text + ".";
}

void explain_nan(const FirstNan& nan, analyzer::Diagnosis& diagnosis) {
  const NanReason& reason = reason_of(nan);
  if (!is_one_of(diagnosis.cause, {"app.nan", "fp16.overflow"})) {
    // Nothing shows that the job's own error is about this NaN.
    diagnosis.evidence.insert(diagnosis.evidence.begin(), {origin_sentence(nan)});
    diagnosis.fixes.insert(diagnosis.fixes.begin(), fmt::format("If that NaN is the cause: {} {}",
                                                                reason.explanation, reason.fix));
    return;
  }
  // The rule's own reasoning was a guess at what the probe has now seen.
  std::erase_if(diagnosis.evidence, [](const auto& quote) { return quote.source.empty(); });
  std::vector<analyzer::Quote> seen;
  if (!nan.inputs.empty()) seen.push_back({"Its inputs: " + join(nan.inputs, "; ") + "."});
  if (!nan.finite_in.empty())
    seen.push_back({"Run again on the same inputs, it gave a finite result in " +
                    join(nan.finite_in, " and in ") + "."});
  if (!nan.library_line.empty())
    seen.push_back({"A library called it, at " + nan.library_line + "."});
  diagnosis.evidence.insert(diagnosis.evidence.begin(), seen.begin(), seen.end());
  diagnosis.summary = fmt::format("{} {}", origin_sentence(nan), reason.explanation);
  // What an experiment has confirmed stands, and some reasons leave open whether fp16 is to blame.
  const bool stands = diagnosis.confidence == analyzer::Confidence::confirmed ||
                      is_one_of(nan.reason, {"unseen", "jax", "other"});
  if (!stands) diagnosis.fixes.clear();
  diagnosis.fixes.emplace(diagnosis.fixes.begin(), reason.fix);
  if (stands) return;
  diagnosis.cause = is_one_of(nan.reason, {"range", "epsilon"}) ? "fp16.overflow" : "app.nan";
  diagnosis.confidence = analyzer::Confidence::certain;
}

}  // namespace

void add_nan_finding(const Standing& standing, const Run& reference, analyzer::Report& report) {
  const Run* run = standing.witness;
  if (run == nullptr || !report.confirmation) return;
  for (const std::string& note : run->probe_notes) report.notes.push_back("The NaN probe: " + note);
  const FirstNan& nan = run->first_nan;
  // JAX's switch raises an error of its own.
  const bool is_same = run->failure.error == reference.failure.error || nan.reason == "jax";
  if (run->ending != Ending::failed || !is_same) return;
  std::string& detail = report.experiments.back().detail;
  if (nan.operation.empty()) {
    detail = "The same failure, but the probe saw no loss or weight go bad.";
    return;
  }
  detail = "It located the operation: " + nan.operation + ".";
  report.confirmation->first_nan = nan;
  if (!report.diagnoses.empty()) explain_nan(nan, report.diagnoses.front());
}

}  // namespace cutriage::confirm
