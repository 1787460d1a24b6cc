// Files that reach a signer from other machines and other programs.
#include "core/support/sha256.hpp"
#include "state/protocol/search_files.hpp"
#include "state/secret/bundle.hpp"
#include "state/secret/legacy_key.hpp"
#include "state/store/sql/encoding.hpp"
#include "state/witness/head.hpp"
#include "tests/fuzz/targets.hpp"

namespace hbsign::fuzz {

void search_job(ByteView input) {
  const sign::SearchJob job = state::job_from_json(text_of(input), "job");
  const sign::SearchJob again = state::job_from_json(state::job_to_json(job), "job");
  require(again.id() == job.id());
  require(again.chain_steps(Counter{job.begin()}) == job.chain_steps(Counter{job.begin()}));
}

void search_result(ByteView input) {
  const state::SearchResult result = state::result_from_json(text_of(input), "result");
  require(state::result_from_json(state::result_to_json(result), "result") == result);
}

// The input lacks the closing checksum, which no fuzzer would get right.
void bundle(ByteView input) {
  Bytes file = to_bytes(input);
  append(file, sha256(input));
  const state::KeyRecord key = state::read_bundle(file).key;
  require(key.first_index < key.end_index && key.end_index <= key.parameters.capacity());
}

void legacy_key(ByteView input) {
  const std::optional<Scheme> schemes[] = {std::nullopt, Scheme::xmss, Scheme::xmssmt};
  const state::LegacyKey key =
      input.size() <= 64 ? state::read_hash_sigs_key(input)
                         : state::read_xmss_reference_key(input, schemes[input.size() % 3]);
  const std::uint64_t first = state::first_safe_index(key, input.back());
  require(first >= key.next_index && first < key.parameters.capacity());
}

void lms_private_key(ByteView input) {
  const state::LegacyKey key =
      input.size() == 124 ? state::read_wolfboot_key(input) : state::read_pyhsslms_key(input);
  const std::uint64_t first = state::first_safe_index(key, input.back() % 2);
  require(first >= key.next_index && first < key.parameters.capacity());
  require(key.seed.size() == key.parameters.node_size() + HBS_LMS_ID_SIZE);
}

// The input is a line without its checksum.
void witness(ByteView input) {
  const std::string name = "key";
  const std::string line{text_of(input)};
  require(!state::from_line(line, name));
  const std::string checksum = to_hex(state::hash_cells("hbsign witness", {name, line}));
  const auto head = state::from_line(line + " checksum " + checksum, name);
  require(!head || state::from_line(state::to_line(*head, name), name).value().head == head->head);
}

}  // namespace hbsign::fuzz
