#include "state/secret/bundle.hpp"

#include <openssl/crypto.h>

#include <algorithm>

#include "core/support/sha256.hpp"
#include "state/protocol/split.hpp"
#include "state/secret/seal.hpp"
#include "state/store/sql/encoding.hpp"
#include "state/store/store.hpp"
#include "state/store/store_id.hpp"

namespace hbsign::state {
namespace {

constexpr std::size_t digest_size = 32;
constexpr std::size_t fixed_cells = 9;
constexpr std::size_t cells_per_link = 3;

Error unusable(const std::string& cause) {
  return {Failure::usage, cause,
          "copy the bundle again in binary mode, or write it again with \"hbsign key split "
          "--again\"; for another signer's key, add --from"};
}

Bundle bundle_of(const Cells& cells) {
  const Row row{{"format", "params", "public_key", "sealed_seed", "formats", "range_id",
                 "first_index", "end_index", "destination"},
                cells};
  const auto parameters = sign::ParameterSet::parse(row.text("params"));
  Bundle bundle{
      KeyRecord{KeyInfo{.parameters = parameters,
                        .public_key = PublicKey{parameters.scheme(), row.bytes("public_key")},
                        .formats = split_formats(row.text("formats")),
                        .range_id = row.text("range_id"),
                        .first_index = row.number("first_index"),
                        .next_index = row.number("first_index"),
                        .end_index = row.number("end_index"),
                        .sealed = needs_passphrase(row.bytes("sealed_seed")),
                        .custody = custody_of(row.bytes("sealed_seed"))},
                row.bytes("sealed_seed")},
      row.text("destination"),
      {}};
  for (std::size_t cell = fixed_cells; cell < cells.size(); cell += cells_per_link) {
    const Row link{{"level", "tree", "link"},
                   {cells.begin() + static_cast<std::ptrdiff_t>(cell), cells.end()}};
    const sign::TreeId child{static_cast<unsigned>(link.number("level")), link.number("tree")};
    bundle.links[child] = link.bytes("link");
  }
  return bundle;
}

}  // namespace

Bytes write_bundle(const Bundle& bundle, const MacKey& key) {
  const KeyRecord& range = bundle.key;
  Cells cells{format_of_seal(range.sealed_seed),  // The formats differ only there.
              range.parameters.name(),
              range.public_key.bytes,
              range.sealed_seed,
              join_formats(range.formats),
              range.range_id,
              range.first_index,
              range.end_index,
              bundle.destination};
  for (const auto& [child, link] : bundle.links) {
    cells.insert(cells.end(), {std::uint64_t{child.level}, child.number, link});
  }
  Bytes file = concat({bytes_of(bundle_magic), encode(cells)});
  append(file, key.hmac(file));
  append(file, sha256(file));  // Tells damage from a wrong passphrase.
  return file;
}

Bundle read_bundle(ByteView file) {
  if (!text_of(file).starts_with(bundle_magic)) throw unusable("this is not an hbsign bundle");
  const auto broken = [] { return unusable("the bundle is damaged or cut short"); };
  if (file.size() < bundle_magic.size() + 2 * digest_size ||
      !std::ranges::equal(sha256(file.first(file.size() - digest_size)), file.last(digest_size))) {
    throw broken();
  }
  std::optional<Cells> cells =
      decode(file.first(file.size() - 2 * digest_size).subspan(bundle_magic.size()));
  if (!cells || cells->empty()) throw broken();
  if (cells->front() < Cell{std::uint64_t{1}} || cells->front() > Cell{store_format}) {
    throw Error{Failure::unsafe, "the bundle was written by a newer hbsign", "upgrade hbsign"};
  }

  try {
    Bundle bundle = bundle_of(*cells);
    const KeyRecord& key = bundle.key;
    if (is_id(key.range_id) && is_id(bundle.destination) && key.first_index < key.end_index &&
        key.end_index <= key.parameters.capacity()) {
      return bundle;
    }
  } catch (const Error&) {
    throw broken();
  }
  throw broken();
}

KeyInfo describe_bundle(ByteView bundle) { return read_bundle(bundle).key; }

void authenticate_bundle(ByteView file, const Bundle& bundle, const MacKey& key) {
  const Bytes expected = write_bundle(bundle, key);
  if (expected.size() != file.size() ||
      CRYPTO_memcmp(expected.data(), file.data(), file.size()) != 0) {
    throw unusable("the bundle was altered after it was written");
  }
}

}  // namespace hbsign::state
