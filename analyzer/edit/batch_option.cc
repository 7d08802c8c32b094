#include "analyzer/edit/batch_option.h"

#include <algorithm>
#include <tuple>

#include "analyzer/edit/command_layout.h"
#include "analyzer/edit/patterns.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// An option with its value, or an assignment.
struct Setting {
  std::string name;
  std::string value;
  Words words;
  std::size_t command = 0;
};

std::vector<Setting> settings_in(const std::vector<Words>& commands) {
  std::vector<Setting> settings;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const Words& words = commands[index];
    if (!words.empty() && base_name(words[0]) == "dd") continue;  // its bs= is a block size
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      if (const std::size_t equals = word.find('='); equals != std::string::npos) {
        settings.push_back({word.substr(0, equals), word.substr(equals + 1), {word}, index});
      } else if (word.starts_with('-') && at + 1 < words.size()) {
        settings.push_back({word, words[at + 1], {word, words[at + 1]}, index});
      }
    }
  }
  return settings;
}

// "--data.Batch-Size" and Hydra's "+data.batch_size" become "data_batch_size".
std::string plain_name(const std::string& name) {
  const std::string bare = name.substr(std::min(name.find_first_not_of("-+"), name.size()));
  return replace_all(replace_all(lower_case(bare), "-", "_"), ".", "_");
}

// Only known words may stand around the batch, which keeps out --global-batch-size,
// --limit_train_batches and --tokenizer_batch_size.
bool names_batch(const std::string& name) {
  static const std::string known =
      "(train|training|trainer|eval|evaluation|val|valid|validation|test|predict|infer|inference|"
      "per_(device|gpu)|device|gpu|local|micro|data|datamodule|dataset|dataloader|loader|ds|"
      "init_args|model|config|cfg|hparams|params|optim|solver)";
  static const std::string pattern = "(" + known +
                                     "_)*((micro)?batch(_?size)?|bs|bsz|mbs|samples_per_gpu)(_" +
                                     known + ")*|max_num_seqs";
  return is_whole_match(pattern, name);
}

bool is_for_one_gpu(const std::string& name) {
  return is_found("device|gpu|local|micro|mbs|max_num_seqs", name);
}

// Next to a batch for one GPU, any other batch is the global one. So is DeepSpeed's
// train_batch_size.
bool may_be_global(const std::string& name, const std::vector<Setting>& settings,
                   const std::string& line) {
  if (is_for_one_gpu(name)) return false;
  const auto is_micro = [](const Setting& each) {
    return is_found("micro_?(train_)?batch", plain_name(each.name));
  };
  return std::ranges::any_of(settings, is_micro) ||
         (name.ends_with("train_batch_size") && contains(line, "deepspeed"));
}

// Greater is likelier; none if the name is for the other phase.
std::optional<std::tuple<bool, bool, bool>> likelihood_of(const Setting& setting,
                                                          bool for_evaluation) {
  const std::string name = plain_name(setting.name);
  const bool evaluates = is_found("(^|_)(e?val|test|predict|infer)", name);
  const bool trains = !evaluates && is_found("(^|_)train_|_train$", name);
  if (for_evaluation ? trains : evaluates) return std::nullopt;
  const bool is_variable = is_whole_match("[A-Z_]+", setting.name);
  return std::tuple(!is_variable, evaluates || trains, is_for_one_gpu(name));
}

// For `--batch-size $N`, the script's only assignment to N.
const Setting* source_of(const Setting& setting, const std::vector<Setting>& settings) {
  if (!setting.value.starts_with('$')) return &setting;
  const auto assigns = [&](const Setting& each) {
    return setting.value == "$" + each.name || setting.value == "${" + each.name + "}";
  };
  return std::ranges::count_if(settings, assigns) == 1 ? &*std::ranges::find_if(settings, assigns)
                                                       : nullptr;
}

}  // namespace

std::optional<BatchOption> batch_option_of(const std::vector<std::string>& command,
                                           bool for_evaluation) {
  const std::vector<Setting> settings = settings_in(all_commands(command));
  const Setting* best = nullptr;
  bool has_rival = false;
  for (const Setting& each : settings) {
    const std::string name = plain_name(each.name);
    if (!names_batch(name) || !is_found(R"(^(\d|\$|auto))", each.value)) continue;
    const auto likelihood = likelihood_of(each, for_evaluation);
    const bool is_evaluations = for_evaluation && likelihood && std::get<1>(*likelihood);
    if (!likelihood || (!is_evaluations && may_be_global(name, settings, join(command)))) continue;
    const auto to_beat = best != nullptr ? likelihood_of(*best, for_evaluation) : std::nullopt;
    if (likelihood < to_beat) continue;
    // An option that is repeated in one command takes its last value.
    has_rival = likelihood == to_beat &&
                (has_rival || best->name != each.name || best->command != each.command);
    best = &each;
  }
  const Setting* source = best == nullptr || has_rival ? nullptr : source_of(*best, settings);
  const std::uint64_t size = source != nullptr ? whole_number(source->value).value_or(0) : 0;
  if (size == 0) return std::nullopt;
  return BatchOption{source->name, size, source->words};
}

Words with_batch_size(const BatchOption& option, std::uint64_t size) {
  if (option.words.size() == 2) return {option.name, std::to_string(size)};
  return {option.name + "=" + std::to_string(size)};
}

}  // namespace cutriage::analyzer
