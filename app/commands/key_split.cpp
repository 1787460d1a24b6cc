#include "app/cli/changes.hpp"
#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

state::SplitOrder order_from(const Arguments& arguments) {
  if (arguments.has("--first-index") && !arguments.has("--again")) {
    throw Error{Failure::usage, "--first-index chooses among earlier splits",
                "add --again, or leave it out to split off the top of the range"};
  }
  return {arguments.number("--count", 1).value(), arguments.required("--for"),
          arguments.has("--again"), arguments.number("--first-index"), author_from(arguments)};
}

std::optional<state::KeyInfo> bundle_at(const std::string& path) {
  try {
    if (path == "-") return std::nullopt;
    return state::describe_bundle(read_secret_file(path, "bundle", state::max_bundle_size));
  } catch (const Error& error) {
    if (error.failure() != Failure::usage) throw;
    return std::nullopt;
  }
}

// A try that died just after writing has left its own bundle in the way, which is no obstacle. But
// not even --force replaces the bundle of another range: a repeated command would lose that one.
void check_output(const Output& output, const std::optional<std::string>& own_range) {
  const std::optional<state::KeyInfo> there = bundle_at(output.path());
  if (there && there->range_id != own_range) {
    throw Error{Failure::usage,
                in_quotes(output.path()) + " already exists, with the bundle of " +
                    describe_range(there->first_index, there->end_index),
                "import and delete it first, or choose another name"};
  }
  if (!there) output.refuse_if_blocked();
}

int run_split(const Arguments& arguments) {
  const sign::Resources resources = resources_from(arguments);
  const state::Key key = named_key(arguments);
  const state::SplitOrder order = order_from(arguments);
  const auto unfinished_range = [&] {
    const std::optional<state::Split> earlier = state::earlier_split(key, order);
    return earlier ? std::optional{earlier->range_id} : std::nullopt;
  };
  const std::optional<std::string> own_range = unfinished_range();
  const Output output{arguments.required("--output"), Content::bundle, arguments.has("--force")};
  output.refuse_if_input(arguments);
  check_output(output, own_range);
  const state::Session session = unlock(arguments, key);
  check_output(output, unfinished_range());  // Another split may have run during the prompt.

  state::Split split{};
  try {
    split = state::split_off(session, order, resources, [&](ByteView bundle) {
      // It replaces only a file that it has just looked at.
      const Output now{output.path(), Content::bundle,
                       arguments.has("--force") && std::filesystem::exists(output.path())};
      check_output(output, state::describe_bundle(bundle).range_id);
      if (now.blocked() && !now.holds([&](const Sink& sink) { sink(bundle); }))
        now.refuse_if_blocked();
      now.write(bundle);
    });
  } catch (const Error& error) {
    if (error.failure() != Failure::retry) throw;
    throw error.with_hint("the same --count and --for will finish this split, not make another");
  }

  if (key.info().sealed == false)
    warn("the key is unsealed, so the bundle holds its seed in the clear");
  const state::KeyInfo kept = named_key(arguments).info();
  report({{"key", kept.name},
          {"bundle_file", output.path()},
          {"store_id", split.destination},
          {"first_index", split.first_index},
          {"end_index", split.end_index},
          {"count", order.count},
          {"remaining", kept.remaining()}},
         {"Wrote " + describe_range(split.first_index, split.end_index) + " to " +
              in_quotes(output.path()) + ", for store " + split.destination,
          "This store keeps " + describe_range(kept.next_index, kept.end_index)});
  return 0;
}

}  // namespace

Command key_split_command() {
  return {"key split",
          "Hand the top of a key's range to another store, as a backup or second site",
          "The indices leave this store for good, in a bundle that only the named store imports, "
          "and only once. If writing the bundle fails, run the same command again.",
          {key_name_argument,
           {"--count", "N", "How many indices to hand over", Takes::one, true},
           {"--for", "STORE_ID", "The destination, as \"hbsign init\" prints it there", Takes::one,
            true},
           output_option("Where the bundle goes", /*required=*/true),
           {"--again", "", "Write the latest such split's bundle again, and split nothing"},
           {"--first-index", "INDEX", "With --again, take the split that starts at this index"},
           note_option,
           force_option},
          {"hbsign key split release --count 8192 --for \"$backup_id\" -o release.bundle"},
          run_split};
}

}  // namespace hbsign::app
