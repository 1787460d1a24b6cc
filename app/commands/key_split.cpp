#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "core/sign/signer.hpp"
#include "core/support/url.hpp"
#include "state/keys/bundle.hpp"
#include "state/keys/seal.hpp"
#include "state/keys/split.hpp"
#include "state/signing/tree_cache.hpp"

namespace hbsign::app {
namespace {

std::string destination_from(const Arguments& arguments, state::Store& store) {
  const std::string given = arguments.required("--for");
  const std::optional<Bytes> id = from_hex(given);
  if (!id || id->size() != state::store_id_size) {
    throw Error{Failure::usage, in_quotes(without_credentials(given)) + " is not a store id",
                "run \"hbsign init\" on the destination, which prints its 32 hexadecimal digits"};
  }
  if (to_hex(*id) == store.identity().id) {
    throw Error{Failure::usage, "--for names this very store, or a copy of it",
                "run \"hbsign init\" to make a new store as the destination"};
  }
  return to_hex(*id);
}

// A range that starts or ends inside a tree shares the links above it with its neighbour.
state::Links shared_links(state::Store& store, const state::KeyRecord& key,
                          const sign::PrivateKey& secret, const state::Split& split,
                          const sign::Resources& resources) {
  state::TreeCache trees{store.database(), key.id};
  sign::Signer signer{secret, trees, resources};
  state::Links links;
  for (const std::uint64_t edge : {split.first_index, split.end_index}) {
    if (edge == 0 || edge == key.parameters.capacity() || key.parameters.levels() == 1) continue;
    const sign::SignatureIndex below{edge - 1};
    const sign::SignatureIndex above{edge};
    if (key.parameters.tree_at(1, below) != key.parameters.tree_at(1, above)) continue;
    for (const sign::TreeId child : signer.store_links(edge == split.end_index ? below : above)) {
      links[child] = trees.load_link(child).value();
    }
  }
  return links;
}

state::SplitOrder order_from(const Arguments& arguments, state::Store& store) {
  if (arguments.has("--first-index") && !arguments.has("--again")) {
    throw Error{Failure::usage, "--first-index chooses among earlier splits",
                "add --again, or leave it out to split off the top of the range"};
  }
  return {arguments.number("--count", 1).value(), destination_from(arguments, store),
          arguments.has("--again"), arguments.number("--first-index")};
}

std::optional<state::KeyRecord> bundle_at(const std::string& path) {
  try {
    if (path == "-") return std::nullopt;
    return state::read_bundle(read_secret_file(path, "bundle", state::max_bundle_size)).key;
  } catch (const Error& error) {
    if (error.failure() != Failure::usage) throw;
    return std::nullopt;
  }
}

// A try that died just after writing has left its own bundle in the way, which is no obstacle. But
// not even --force replaces the bundle of another range: a repeated command would lose that one.
void check_output(const Output& output, const std::optional<state::Split>& earlier) {
  const std::optional<state::KeyRecord> there = bundle_at(output.path());
  if (there && !(earlier && earlier->range_id == there->range_id)) {
    throw Error{Failure::usage,
                in_quotes(output.path()) + " already exists, with the bundle of " +
                    describe_range(there->first_index, there->end_index),
                "import and delete it first, or choose another name"};
  }
  if (!there) output.refuse_if_blocked();
}

int run_split(const Arguments& arguments) {
  const sign::Resources resources = resources_from(arguments);
  state::Store store = open_store(arguments);
  const state::KeyRecord key = store.key(arguments.required("NAME"));
  const state::SplitOrder order = order_from(arguments, store);
  const std::string& destination = order.destination;
  const Output output{arguments.required("--output"), Content::bundle, arguments.has("--force")};
  output.refuse_if_input(arguments);
  check_output(output, state::earlier_split(store.database(), key, order));
  const sign::PrivateKey secret = unseal(arguments, key);

  state::Split split{};
  try {
    split = state::split_key(store, key, order);
    state::Bundle bundle{key, destination, shared_links(store, key, secret, split, resources)};
    bundle.key.range_id = split.range_id;
    bundle.key.first_index = split.first_index;
    bundle.key.end_index = split.end_index;
    const Bytes bytes = state::write_bundle(bundle, secret);
    const Output::Writer writer = [&](const Sink& sink) { sink(bytes); };
    if (output.blocked() && !output.holds(writer)) output.refuse_if_blocked();
    output.write(writer, 0600);
    state::mark_written(store, key, split);
  } catch (const Error& error) {
    if (error.failure() != Failure::retry) throw;
    throw error.with_hint("the same --count and --for will finish this split, not make another");
  }

  if (!state::needs_passphrase(key))
    warn("the key is unsealed, so the bundle holds its seed in the clear");
  const state::KeyRecord kept = state::reload_key(store.database(), key);
  report({{"key", key.name},
          {"bundle_file", output.path()},
          {"store_id", destination},
          {"first_index", split.first_index},
          {"end_index", split.end_index},
          {"count", order.count},
          {"remaining", kept.remaining()}},
         {"Wrote " + describe_range(split.first_index, split.end_index) + " to " +
              in_quotes(output.path()) + ", for store " + destination,
          "This store keeps " + describe_range(kept.next_index, kept.end_index)});
  return 0;
}

}  // namespace

Command key_split_command() {
  return {"key split",
          "Hand the top of a key's range to another store, as a backup or second site",
          "The indices leave this store for good, in a bundle that only the named store imports, "
          "and only\nonce. If writing the bundle fails, run the same command again.",
          {key_name_argument(),
           {"--count", "N", "How many indices to hand over", Takes::one, true},
           {"--for", "STORE_ID", "The destination, as \"hbsign init\" prints it there", Takes::one,
            true},
           {"--output", "FILE", "Where the bundle goes", Takes::one, true, {}, "-o"},
           {"--again", "", "Write the latest such split's bundle again, and split nothing",
            Takes::nothing},
           {"--first-index", "INDEX", "With --again, take the split that starts at this index"},
           force_option()},
          {"hbsign key split release --count 8192 --for \"$backup_id\" -o release.bundle"},
          run_split};
}

}  // namespace hbsign::app
