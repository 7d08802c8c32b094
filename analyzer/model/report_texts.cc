#include "analyzer/model/report_texts.h"

#include "lib/secrets/secrets.h"
#include "lib/symbols/demangle.h"

namespace cutriage::analyzer {
namespace {

class Walker {
 public:
  explicit Walker(const std::function<void(std::string&)>& visit) : visit_(&visit) {}

  template <typename... Members>
  void all(Members&... members) const {
    (one(members), ...);
  }

 private:
  template <typename Item>
  void one(std::vector<Item>& items) const {
    for (Item& item : items) one(item);
  }
  template <typename Item>
  void one(std::optional<Item>& item) const {
    if (item) one(*item);
  }
  void one(std::map<std::string, std::string>& variables) const {
    for (auto& [name, value] : variables) one(value);
  }
  void one(std::string& text) const {
    if (!text.empty()) (*visit_)(text);
  }
  void one(recording::Call& call) const {
    // A mangled name has the lengths of its parts, which a change would make wrong.
    call.kernel = symbols::demangle_symbol(call.kernel);
    all(call.function, call.kernel);
  }
  void one(Frame& it) const { all(it.function, it.file, it.module); }
  void one(Quote& it) const { all(it.text, it.source); }
  void one(Origin& it) const { all(it.host); }
  void one(Suspect& it) const { all(it.why); }
  void one(Thread& it) const { all(it.name, it.frames); }
  void one(MemorySite& it) const { all(it.stack); }
  void one(HostAllocation& it) const { all(it.stack); }
  void one(DeviceSharer& it) const { all(it.command, it.owner); }
  void one(DeviceMemory& it) const { all(it.sites, it.sharers); }
  void one(PendingKernel& it) const { all(it.name); }
  void one(ProfilerCall& it) const { all(it.stack); }
  void one(LogLine& it) const { all(it.text); }
  void one(Excerpt& it) const { all(it.source, it.lines); }
  void one(GpuTenant& it) const { all(it.program); }
  void one(GpuState& it) const { all(it.model, it.tenants); }
  void one(RankGroup& it) const { all(it.hosts, it.story); }
  void one(StackBranch& it) const { all(it.frames, it.others, it.state); }
  void one(Experiment& it) const { all(it.suspect, it.change, it.detail); }
  void one(UntestedSuspect& it) const { all(it.how); }
  void one(Confirmation& it) const { all(it.summary, it.untested, it.folder); }
  void one(Diagnosis& it) const {
    all(it.summary, it.evidence, it.fixes, it.in_flight, it.stack, it.origin, it.test);
  }
  void one(Process& it) const {
    all(it.origin, it.command, it.threads, it.calls, it.devices, it.pending_kernels,
        it.profiler_calls, it.driver_log, it.host_sites, it.host_allocations);
  }
  void one(Metadata& it) const {
    all(it.command, it.stated_command, it.host, it.environment, it.versions, it.gpus, it.excerpts,
        it.sources);
  }

  const std::function<void(std::string&)>* visit_;
};

}  // namespace

void for_each_text(Report& report, const std::function<void(std::string&)>& visit) {
  const Walker walker(visit);
  walker.all(report.first_failure, report.diagnoses, report.suspects, report.notes);
  walker.all(report.processes, report.metadata, report.folder, report.details);
  walker.all(report.prove_it, report.experiments, report.confirmation);
  walker.all(report.stack_tree, report.ranks);
}

void mask_secrets(Report& report) {
  for (Process& process : report.processes)
    process.command = secrets::masked_words(std::move(process.command));
  std::vector<std::string>& command = report.metadata.command;
  command = secrets::masked_words(std::move(command));
  report.prove_it = secrets::masked_words(std::move(report.prove_it));
  for_each_text(report, [](std::string& text) { text = secrets::masked(std::move(text)); });
}

}  // namespace cutriage::analyzer
