#include <algorithm>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "formats/keys/public_key.hpp"
#include "state/keys/bundle.hpp"
#include "state/keys/legacy_key.hpp"
#include "state/keys/seal.hpp"

namespace hbsign::app {
namespace {

Error wrong_root(const std::string& hint) {
  return {Failure::usage, "the private key does not give the expected public key", hint};
}

// A bundle that is for this store. The log gets no hash of it, as of nothing that holds a seed.
state::KeyRecord import_bundle(const Arguments& arguments, const std::string& name,
                               const std::string& path) {
  for (const std::string option : {"--margin", "--formats", "--no-passphrase", "--scheme"}) {
    if (!arguments.has(option)) continue;
    throw Error{Failure::usage, option + " does not apply to a bundle",
                "leave it out, or add --from for another signer's key"};
  }
  const Secret file = read_secret_file(path, "bundle", state::max_bundle_size);
  state::Bundle bundle = state::read_bundle(file);
  state::Store store = open_store(arguments);
  store.chosen_witness();
  if (bundle.destination != store.identity().id) {
    throw Error{Failure::usage,
                "the bundle is for store " + bundle.destination + ", and this is store " +
                    store.identity().id,
                "import it there, or split off another range with --for this store's id"};
  }
  bundle.key.name = name;
  state::check_not_held(store, bundle.key);
  state::check_new_name(store, name);
  const sign::PrivateKey secret = unseal(arguments, bundle.key);
  state::authenticate_bundle(file, bundle, secret);

  sign::GeneratedKey rebuilt =
      sign::generate_key(secret.parameters, secret.seed, resources_from(arguments));
  const std::optional<std::string> expected = arguments.text("--pub");
  if (rebuilt.key.public_key != secret.public_key ||
      (expected &&
       !formats::holds_key(read_file(*expected, "public key", max_key_file), secret.public_key))) {
    throw wrong_root("check that this is the right bundle");
  }
  const std::string origin = "bundle of range " + bundle.key.range_id;
  return state::add_key(store, {std::move(bundle.key),
                                std::move(rebuilt.top_tree),
                                std::move(bundle.links),
                                {.event = state::event::imported, .file = path, .detail = origin}});
}

state::KeyRecord import_legacy(const Arguments& arguments, const std::string& name,
                               const std::string& path, const std::string& signer) {
  const std::optional<std::string> expected = arguments.text("--pub");
  if (signer == "hash-sigs" && !expected) {
    throw Error{Failure::usage, "a hash-sigs private key holds no root to check it against",
                "give its public key with --pub"};
  }
  const Bytes public_file = expected ? read_file(*expected, "public key", max_key_file) : Bytes{};
  const Secret file = read_secret_file(path, "private key", state::legacy_key_prefix);
  const state::LegacyKey old = signer == "hash-sigs"
                                   ? state::read_hash_sigs_key(file)
                                   : state::read_xmss_reference_key(file, scheme_from(arguments));
  const std::uint64_t margin =
      arguments.number("--margin")
          .value_or(std::clamp<std::uint64_t>(old.parameters.capacity() / 64, 1, 1024));
  const std::uint64_t first = state::first_safe_index(old, margin);
  const std::vector<std::string> allowed = allowed_formats(arguments);

  state::Store store = open_store_for_new_key(arguments);
  state::check_new_name(store, name);
  const std::optional<Secret> passphrase = choose_passphrase(arguments, name);
  sign::GeneratedKey made = sign::generate_key(old.parameters, old.seed, resources_from(arguments));
  if (!old.public_key.empty() && old.public_key != made.key.public_key.bytes) {
    throw wrong_root(
        "the file is damaged, or from before April 2020, when xmss-reference derived "
        "keys differently; it cannot be imported");
  }
  if (expected && !formats::holds_key(public_file, made.key.public_key)) {
    throw wrong_root("check that --pub belongs to this private key");
  }
  check_formats_fit(allowed, made.key.public_key);

  const std::string origin = signer + " key at index " + std::to_string(old.next_index);
  state::KeyRecord key = state::add_key(
      store, {state::origin_key(name, made.key, state::seal(made.key, passphrase), allowed, first),
              std::move(made.top_tree),
              {},
              {.event = state::event::imported, .file = path, .detail = origin}});
  warn("destroy " + in_quotes(path) + " and every copy of it now: if " + signer +
       " signs with it again, it will reuse indices and allow forgeries");
  return key;
}

int run_import(const Arguments& arguments) {
  const std::string name = arguments.required("NAME");
  const std::string path = arguments.required("FILE");
  const std::string source = arguments.text("--from").value_or("bundle");
  const state::KeyRecord key = source == "bundle" ? import_bundle(arguments, name, path)
                                                  : import_legacy(arguments, name, path, source);
  report(key_fields(key), {"Imported key " + in_quotes(name) + " with " +
                               describe_range(key.next_index, key.end_index),
                           "  fingerprint " + key.fingerprint()});
  return 0;
}

}  // namespace

Command key_import_command() {
  return {"key import",
          "Take in a bundle, or take over a key from hash-sigs or xmss-reference",
          "The public key is recomputed, which takes as long as generating the key did. Taking a "
          "key over\nis one-way: destroy its file afterwards.",
          {key_name_argument(),
           {"FILE", "", "The bundle or private key", Takes::one, true},
           {.name = "--from",
            .value_name = "KIND",
            .help = "What FILE is (default: bundle)",
            .choices = {"bundle", "hash-sigs", "xmss-reference"}},
           {"--pub", "FILE", "The public key to expect; hash-sigs needs it"},
           {"--margin", "N",
            "Indices to skip after the file's own (default: 1/64 of the key, from 1 to 1024)"},
           scheme_option("Whether an xmss-reference key is xmss or xmssmt"),
           no_passphrase_option(),
           formats_option()},
          {"hbsign key import release release.bundle",
           "hbsign key import old old.prv --from hash-sigs --pub old.pub"},
          run_import};
}

}  // namespace hbsign::app
