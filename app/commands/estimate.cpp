#include <algorithm>
#include <cmath>

#include "app/cli/report.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "core/sign/node_cache.hpp"
#include "core/sign/speed.hpp"
#include "core/sign/tuning_model.hpp"

namespace hbsign::app {
namespace {

using sign::ParameterSet;

constexpr double one_in_a_million = 1e-6;

// Each figure once for programs and once for people.
// NOLINTNEXTLINE(bugprone-exception-escape): it sees a throw in Json's move that cannot be reached.
struct Estimate {
  Json fields;
  std::vector<std::string> lines;

  template <typename... Figures>
  void say(const char* label, fmt::format_string<const Figures&...> text,
           const Figures&... figures) {
    lines.push_back(fmt::format("{:<20}", label) + fmt::format(text, figures...));
  }
};

void add_sizes(Estimate& out, const ParameterSet& set) {
  const std::uint64_t cache = sign::cache_size(set.at(0));
  out.fields = {{"params", set.name()},
                {"capacity", set.capacity()},
                {"signature_size", set.signature_size()},
                {"public_key_size", set.public_key_size()},
                {"cache_size", cache}};
  out.say("set:", "{}", set.name());
  out.say("capacity:", "{} signatures", set.capacity());
  out.say("sizes:", "signature {} bytes, public key {}, node cache {}", set.signature_size(),
          set.public_key_size(), cache);
}

void add_tree_times(Estimate& out, const ParameterSet& set, const sign::Resources& resources) {
  double tree = sign::seconds_per_tree(set.at(0), resources);
  out.fields["keygen_seconds"] = tree;
  out.say("key generation:", "{} on this machine", time_text(tree, 1));
  if (set.levels() == 1) return;

  double lower = 0;
  for (unsigned level = 1; level < set.levels(); ++level) {
    const hbs_params& params = set.at(level);
    if (params.type != set.at(level - 1).type || params.ots_type != set.at(level - 1).ots_type) {
      tree = sign::seconds_per_tree(params, resources);
    }
    lower += 2 * tree;  // A lower tree is built twice over.
  }
  out.fields["lower_trees_seconds"] = lower;
  out.say("lower trees:", "{} at the first signature, then {} every {}", time_text(lower, 1),
          time_text(2 * tree, 1), 1U << set.bottom().height);
}

// Returns the number of trials.
std::uint64_t add_search(Estimate& out, std::optional<std::uint64_t> tune,
                         std::optional<double> budget, double rate) {
  const auto trials = tune ? std::uint64_t{1} << *tune
                           : static_cast<std::uint64_t>(std::clamp(rate * budget.value_or(0), 1.0,
                                                                   std::ldexp(1.0, max_tune)));
  const double seconds = static_cast<double>(trials) / rate;
  out.fields["trials_per_second"] = static_cast<std::uint64_t>(rate);
  out.fields["search_seconds"] = seconds;
  out.say("search:", "2^{:.1f} trials in {}, at {:.1f} million a second", std::log2(trials),
          time_text(seconds, 1), rate / 1e6);
  return trials;
}

void add_chain_steps(Estimate& out, const hbs_params& params, std::uint64_t count) {
  const sign::Winternitz digits{params.n, params.digit_bits};
  const sign::TuningModel model{digits};
  const auto trials = static_cast<double>(count);
  const double mean = model.mean(trials);
  const double untuned = model.mean(1);
  const std::uint64_t likely_worst = model.bound(trials, one_in_a_million);
  const double theorem = model.theorem4(trials);
  const double checksum = digits.checksum_digits() * digits.top_digit();

  out.fields.update({{"trials", count},
                     {"untuned_chain_steps", untuned},
                     {"expected_chain_steps", mean},
                     {"chain_steps_deviation", model.deviation(trials)},
                     {"likely_worst_chain_steps", likely_worst},
                     {"worst_chain_steps", model.worst()},
                     {"theorem4_chain_steps", theorem + checksum / 2},
                     {"theorem4_upper_chain_steps", theorem + checksum}});
  const std::string saving =
      fmt::format(", {:.1f} % fewer than {:.1f} untuned", 100 * (1 - mean / untuned), untuned);
  out.say("chain steps:", "{:.1f} expected (deviation {:.1f}){}", mean, model.deviation(trials),
          count > 1 ? saving : "");
  out.say("worst case:", "over {} less than once in a million; never over {}", likely_worst,
          model.worst());
  out.say("Bos et al., Thm 4:", "{:.1f} with average checksum chains, {:.1f} with the longest",
          theorem + checksum / 2, theorem + checksum);
}

int run_estimate(const Arguments& arguments) {
  const ParameterSet set = ParameterSet::parse(arguments.text("--params").value_or("15/4"));
  check_allowed(arguments, set);
  const auto tune = arguments.number("--tune", 0, max_tune);
  const auto budget = arguments.duration("--tune-time");
  if (tune && budget) {
    throw Error{Failure::usage, "--tune and --tune-time exclude each other", "give one of them"};
  }
  const sign::Resources resources = resources_from(arguments);
  sign::check_device(resources, set);

  Estimate out;
  add_sizes(out, set);
  add_tree_times(out, set, resources);
  const std::uint64_t trials =
      tune || budget
          ? add_search(out, tune, budget, sign::trials_per_second(set.bottom(), resources))
          : 1;
  add_chain_steps(out, set.bottom(), trials);
  report(out.fields, out.lines);
  return 0;
}

}  // namespace

Command estimate_command() {
  return {.name = "estimate",
          .summary = "Show what a parameter set and a search would cost and save",
          .description =
              "Sizes and chain steps are exact. Times are scaled from a short run of the real work "
              "on this machine, with the given --threads and --device. Chain steps are those of "
              "the level that signs the message. It needs no store.",
          .options = {{"--params", "SET", "The parameter set (default: 15/4)"},
                      {"--tune", "T", "For a search of 2^T counters"},
                      {"--tune-time", "TIME", "For a search that lasts this long: 30s, 5m, 2h"}},
          .examples = {"hbsign estimate --params XMSS-SHA2_10_256 --tune 27",
                       "hbsign estimate --params 20/4 --tune-time 1h"},
          .run = run_estimate};
}

}  // namespace hbsign::app
