// The host's figures for docs/measurements/comparison.md, as a JSON object for each set named.
//
//   measure_sets counts SET...     hash calls and compressions (SHA-256 variants only)
//   measure_sets portable SET...   processor time on the engine's portable C, and a typical
//   signature measure_sets shipped SET...    processor time as the command runs: on the kernels,
//   one thread
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>

#include "core/sign/hierarchy.hpp"
#include "core/sign/node_cache.hpp"
#include "core/sign/signer.hpp"
#include "core/sign/verification.hpp"

namespace hbsign::sign {

struct TestReservations {
  static Reservation make(const PrivateKey& key, std::uint64_t index) {
    return Reservation{{key.public_key, SignatureIndex{index}, std::nullopt, std::nullopt}};
  }
};

namespace {

// Leaves all but a tree's first 1,024 leaves blank. Those sign as in a whole tree, at the same
// cost.
struct FirstLeavesOnly final : kernels::Kernel {
  const kernels::Kernel& real = kernels::best_kernel();

  std::string_view name() const override { return real.name(); }
  bool leaves(const kernels::TreeView& tree, std::uint32_t first,
              std::span<std::uint8_t> out) const override {
    return first >= 1024 || real.leaves(tree, first, out);
  }
  bool parents(const kernels::TreeView& tree, unsigned height, std::uint32_t first,
               ByteView children, std::span<std::uint8_t> out) const override {
    return real.parents(tree, height, first, children, out);
  }
  bool chains(const kernels::TreeView& tree, std::uint32_t leaf, ByteView digits,
              std::span<std::uint8_t> out) const override {
    return real.chains(tree, leaf, digits, out);
  }
  std::optional<kernels::Trial> search(const kernels::SearchInput& job,
                                       kernels::CounterRange range) const override {
    return real.search(job, range);
  }
};

// A key with a fixed seed, so that every run counts the same.
class Bench final : TreeStore {
 public:
  explicit Bench(const ParameterSet& set) : key_{generate(set)} {}

  const PrivateKey& key() const { return key_; }
  auto trees(std::uint64_t index) const {
    return Hierarchy::at(key_.parameters, key_.seed, SignatureIndex{index});
  }

  Signature sign(std::uint64_t index, const Bytes& message) {
    return Signer{key_, *this, resources_}.sign(TestReservations::make(key_, index),
                                                {nullptr, message, std::nullopt});
  }

  // A signature from the cache, without the check that follows it.
  void sign_unchecked(const Hierarchy& trees, TreeId id, ByteView digest) {
    const Tree& tree = trees.tree(id.level);
    const Bytes root = id.level == 0 ? key_root(key_.public_key) : child_root(id);
    const auto read = [&](std::uint32_t chunk) { return load_nodes(id, chunk); };
    const LeafIndex leaf = trees.leaf(id.level);
    Neighbours{tree, kernels::best_kernel(), leaf, read}.path(tree, leaf, root).value();
    tree.sign_once(kernels::best_kernel(), trees.leaf(id.level), digest);
  }

  // On the verifier's own code, with this key's hash table.
  void verify_portably(const Signature& signature, ByteView message) const {
    const hbs_key view = key_view(key_.public_key);
    const hbs_options options{nullptr, &key_.parameters.at(0), 1};
    if (hbs_verify(&view, message.data(), message.size(), signature.bytes.data(),
                   signature.bytes.size(), &options)
            .status != HBS_VALID) {
      throw std::runtime_error{"a signature does not verify"};
    }
  }

  Bytes child_root(TreeId id) const {
    return to_bytes(ByteView{links_.at(id)}.last(key_.parameters.node_size()));
  }

 private:
  PrivateKey generate(const ParameterSet& set) {
    GeneratedKey made = generate_key(set, Secret(seed_size(set), 0x5a), resources_);
    save_nodes({0, 0}, made.top_tree);
    return std::move(made.key);
  }

  std::optional<Bytes> load_nodes(TreeId tree, std::uint32_t chunk) override {
    return nodes_.at(tree).at(chunk);
  }
  void save_nodes(TreeId tree, const std::vector<Bytes>& chunks) override { nodes_[tree] = chunks; }
  std::optional<Bytes> load_link(TreeId child) override {
    return links_.contains(child) ? std::optional{links_[child]} : std::nullopt;
  }
  Bytes keep_link(TreeId child, ByteView link) override { return links_[child] = to_bytes(link); }

  FirstLeavesOnly kernel_;
  Resources resources_{1, Device::cpu, nullptr, nullptr, &kernel_};
  std::map<TreeId, std::vector<Bytes>> nodes_;
  std::map<TreeId, Bytes> links_;
  PrivateKey key_;
};

Bytes numbered_message(std::uint64_t number, std::size_t size) {
  Bytes message;
  append_big_endian(message, number, size);
  return message;
}

// A signature on 32 bytes whose every level needs the chain steps nearest the mean.
struct Typical {
  explicit Typical(Bench& bench) {
    const ParameterSet& set = bench.key().parameters;
    const hbs_params& params = set.bottom();
    const auto typical = [&](ByteView digest) {
      const hbs_digits digits = digits_of(params, digest);
      return hbs_chain_steps(&params, &digits) == (params.digit_bits == 4 ? 510 : 4590);
    };
    for (; set.levels() == 2; index += 32) {
      bench.sign(index, {});
      if (typical(bench.trees(index)->link_digest(0, bench.child_root({1, index / 32})))) break;
    }
    trees = bench.trees(index);
    id = {set.levels() - 1, index / 32};
    const Bytes prefix =
        trees->message_prefix(trees->randomizer(), key_root(bench.key().public_key));
    Bytes digest(params.n);
    for (std::uint64_t number = 0; number == 0 || !typical(digest); ++number) {
      message = numbered_message(number, 32);
      hbs_hash_state state;
      params.hash->init(&state);
      for (const ByteView part : {ByteView{prefix}, ByteView{message}}) {
        params.hash->update(&state, part.data(), part.size());
      }
      params.hash->finish(&state, digest.data(), digest.size());
    }
    signature = bench.sign(index, message);
  }

  std::uint64_t index = 0;
  std::unique_ptr<Hierarchy> trees;
  TreeId id{};
  Bytes message;
  Signature signature{};
};

// Kernels and back ends know a hash by its table's address, so they all decline a copy.
ParameterSet with_hash(const ParameterSet& set, const hbs_hash* table) {
  hbs_params params = set.at(0);
  params.hash = table;
  return ParameterSet{std::vector(set.levels(), params)};
}

void print_seconds(const char* name, const std::function<void()>& work) {
  const auto now = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
  double best = 1e9;
  const double end = now() + 0.3;
  do {  // The fastest of as many runs as fit.
    const double start = now();
    work();
    best = std::min(best, now() - start);
  } while (now() < end);
  std::printf(R"(, "%s": %.6f)", name, best);
}

std::uint64_t calls = 0;
std::uint64_t compressions = 0;

const hbs_hash counting_sha256{
    hbs_sha256.init,
    [](hbs_hash_state* state, const std::uint8_t* data, std::size_t size) {
      compressions += (state->sha256.size % 64 + size) / 64;
      hbs_sha256.update(state, data, size);
    },
    [](hbs_hash_state* state, std::uint8_t* digest, std::size_t size) {
      ++calls;
      compressions += state->sha256.size % 64 < 56 ? 1 : 2;
      hbs_sha256.finish(state, digest, size);
    },
    64};

void print_counts(const char* name, const std::function<void()>& work) {
  calls = compressions = 0;
  work();
  std::printf(R"(, "%s": {"calls": %ju, "compressions": %ju})", name, std::uintmax_t{calls},
              std::uintmax_t{compressions});
}

void counts(const ParameterSet& set) {
  if (set.at(0).hash != &hbs_sha256 || !set.experimental()) {
    throw std::invalid_argument{"only variants with SHA-256 can be counted"};
  }
  std::optional<Bench> bench;
  print_counts("keygen", [&] { bench.emplace(with_hash(set, &counting_sha256)); });
  const Typical typical{*bench};
  const Bytes& digest = typical.signature.digest;
  print_counts("sign", [&] { bench->sign_unchecked(*typical.trees, typical.id, digest); });
  print_counts("verify", [&] { bench->verify_portably(typical.signature, typical.message); });

  const Tree& tree = typical.trees->tree(0);
  Bytes values(tree.params().n);
  print_counts("ots_keygen", [&] { tree.leaves(kernels::best_kernel(), 0, values); });
  print_counts("ots_sign", [&] { values = tree.sign_once(kernels::best_kernel(), {}, digest); });
  hbs_tree leaf_alone = tree.public_part();
  leaf_alone.params.height = 0;
  print_counts("ots_verify",
               [&] { Engine{leaf_alone}.root_from_signature({}, digest, values, {}); });
}

void portable(const ParameterSet& set) {
  const hbs_hash copy = *set.at(0).hash;
  std::optional<Bench> bench;
  print_seconds("keygen", [&] { bench.emplace(with_hash(set, &copy)); });
  const Typical typical{*bench};
  print_seconds(
      "sign", [&] { bench->sign_unchecked(*typical.trees, typical.id, typical.signature.digest); });
  print_seconds("verify", [&] { bench->verify_portably(typical.signature, typical.message); });
  std::printf(R"(, "public_key": "%s", "message": "%s", "signature": "%s")",
              to_hex(bench->key().public_key.bytes).c_str(), to_hex(typical.message).c_str(),
              to_hex(typical.signature.bytes).c_str());
}

// As Kampanakis and Fluhrer: many 100-byte messages. All lie in the first lower tree.
void shipped(const ParameterSet& set) {
  const auto bench = std::make_unique<Bench>(set);
  const auto trees = bench->trees(0);
  Bytes leaves(1024 * set.node_size());
  print_seconds("leaves_1024", [&] { trees->tree(0).leaves(kernels::best_kernel(), 0, leaves); });
  std::vector<Signature> signatures(32, bench->sign(0, numbered_message(0, 100)));
  print_seconds("sign_32", [&] {
    for (std::size_t i = 0; i < 32; ++i) signatures[i] = bench->sign(i, numbered_message(i, 100));
  });
  print_seconds("verify_32", [&] {
    for (std::size_t i = 0; i < 32; ++i) {
      const auto message = [&](const Sink& sink) { sink(numbered_message(i, 100)); };
      if (!verify(bench->key().public_key, signatures[i].bytes, message).valid) {
        throw std::runtime_error{"a signature does not verify"};
      }
    }
  });
}

}  // namespace
}  // namespace hbsign::sign

int main(int argc, char** argv) try {
  using namespace hbsign::sign;
  const std::map<std::string, void (*)(const ParameterSet&)> modes{
      {"counts", counts}, {"portable", portable}, {"shipped", shipped}};
  if (argc < 3 || !modes.contains(argv[1])) {
    throw std::invalid_argument{"usage: measure_sets counts|portable|shipped SET..."};
  }
  for (const char* name : std::span{argv + 2, argv + argc}) {
    const ParameterSet set = ParameterSet::parse(name);
    std::printf(R"({"params": "%s")", name);
    modes.at(argv[1])(set);
    std::puts("}");
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "measure_sets: %s\n", error.what());
  return 2;
}
