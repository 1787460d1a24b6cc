#include "core/sign/signer.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/sign/hierarchy.hpp"
#include "core/sign/memo.hpp"
#include "core/sign/node_cache.hpp"
#include "core/sign/signed_message.hpp"
#include "core/sign/verification.hpp"
#include "core/support/error.hpp"

namespace hbsign::sign {

struct SharedWork {
  Memo<TreeId, TreeSignature> links;  // By their children.
  Memo<std::pair<TreeId, std::uint32_t>, Neighbours> neighbours;
};

namespace {

// The stored form of a link: the one-time signature, the path, then the root that they sign.
Bytes encode_link(const TreeSignature& link) {
  Bytes out = link.values;
  append(out, link.path);
  append(out, link.child_root);
  return out;
}

std::optional<TreeSignature> decode_link(const hbs_params& params, ByteView bytes) {
  const std::size_t values = std::size_t{params.chains} * params.n;
  const std::size_t path = std::size_t{params.height} * params.n;
  if (bytes.size() != values + path + params.n) return std::nullopt;
  return TreeSignature{to_bytes(bytes.first(values)), to_bytes(bytes.subspan(values, path)),
                       to_bytes(bytes.last(params.n))};
}

Error computation_fault(const std::string& cause) {
  return {Failure::unsafe, cause + "; nothing was released",
          "suspect this machine's processor, memory or GPU, and test them before signing again"};
}

// Goes down the trees of one index. Trust starts at the public key's root, and reaches each lower
// root through a link that has been checked against the root above. So nothing in the store is
// believed, and a one-time key is used only once its path is known to be good.
class Descent {
 public:
  Descent(const PrivateKey& key, TreeStore& store, SharedWork& shared, const Resources& resources,
          SignatureIndex index)
      : key_{key},
        store_{store},
        shared_{shared},
        resources_{resources},
        index_{index},
        trees_{derive()} {}

  const Hierarchy& trees() const { return *trees_; }
  TreeId id(unsigned level) const { return {level, key_.parameters.tree_at(level, index_)}; }

  // The signatures of all levels but the bottom one, top first.
  std::vector<TreeSignature> links() const {
    std::vector<TreeSignature> links;
    for (unsigned level = 0; level + 1 < key_.parameters.levels(); ++level) {
      links.push_back(*shared_.links.get(id(level + 1), resources_,
                                         [&] { return link(level, root_below(links)); }));
    }
    return links;
  }

  Bytes root_below(const std::vector<TreeSignature>& links) const {
    return links.empty() ? key_root(key_.public_key) : links.back().child_root;
  }

  // The path of this index's leaf on `level`, which leads to `root`.
  Bytes path(unsigned level, ByteView root) const {
    const Tree& tree = trees_->tree(level);
    const LeafIndex leaf = trees_->leaf(level);
    const auto found =
        shared_.neighbours.get({id(level), Neighbours::number_of(tree.params(), leaf)}, resources_,
                               [&] { return neighbours(level, root); });
    const std::optional<Bytes> path = found->path(tree, leaf, root);
    if (!path) throw computation_fault("a path fails where its neighbour's held");
    return *path;
  }

 private:
  // Rebuilds the cache if that does not lead to `root`.
  Neighbours neighbours(unsigned level, ByteView root) const {
    const Tree& tree = trees_->tree(level);
    const LeafIndex leaf = trees_->leaf(level);
    Neighbours cached{tree, cpu_kernel(resources_), leaf,
                      [&](auto chunk) { return store_.load_nodes(id(level), chunk); }};
    if (cached.path(tree, leaf, root)) return cached;

    const BuiltTree built = build_tree(tree, resources_, "rebuilding the node cache");
    Neighbours rebuilt{tree, cpu_kernel(resources_), leaf,
                       [&](auto chunk) { return built.chunks.at(chunk); }};
    if (!rebuilt.path(tree, leaf, root)) {
      if (level > 0) throw bad_link(level);
      throw Error{Failure::unsafe,
                  "the key's seed does not give its public key; nothing was signed",
                  "the key is damaged, or this machine miscomputes; retire the key if it recurs"};
    }
    store_.save_nodes(id(level), built.chunks);
    return rebuilt;
  }

  // The signature by `level`, whose root is `root`, on the tree below.
  TreeSignature link(unsigned level, ByteView root) const {
    const std::optional<Bytes> stored = store_.load_link(id(level + 1));
    if (!stored) return make_link(level, root);
    const auto link = decode_link(key_.parameters.at(level), *stored);
    if (!link || !leads_to(level, *link, root)) throw bad_link(level + 1);
    return *link;
  }

  std::unique_ptr<Hierarchy> derive() const {
    if (static_cast<std::uint64_t>(index_) >= key_.parameters.capacity() ||
        !seed_fits(key_.parameters, key_.seed)) {
      throw Error{Failure::unsafe, "the index or the seed does not fit the key's parameter set",
                  "the store is damaged; run \"hbsign audit\""};
    }
    return Hierarchy::at(key_.parameters, key_.seed, index_);
  }

  // A restored store makes this link again. Were either root wrong, by a fault or from a damaged
  // cache, one one-time key would have signed two digests. So everything from the seed to the
  // signature is computed twice, and the cache gives only the path, which `root` authenticates.
  TreeSignature make_link(unsigned level, ByteView root) const {
    Bytes parent_path = path(level, root);
    const std::unique_ptr<Hierarchy> again = derive();
    const BuiltTree child =
        build_tree(trees_->tree(level + 1), resources_, "building a lower tree");
    if (child != build_tree(again->tree(level + 1), resources_, "checking the lower tree")) {
      throw computation_fault("two computations of a lower tree disagree");
    }
    const auto sign_root = [&](const Hierarchy& trees) {
      return trees.tree(level).sign_once(cpu_kernel(resources_), trees.leaf(level),
                                         trees.link_digest(level, child.root));
    };
    TreeSignature link{sign_root(*trees_), std::move(parent_path), child.root};
    if (link.values != sign_root(*again) || !leads_to(level, link, root)) {
      throw computation_fault("a new upper-level signature failed its checks");
    }
    const Bytes encoded = encode_link(link);
    if (store_.keep_link(id(level + 1), encoded) != encoded) throw bad_link(level + 1);
    store_.save_nodes(id(level + 1), child.chunks);
    return link;
  }

  bool leads_to(unsigned level, const TreeSignature& link, ByteView root) const {
    Engine engine{trees_->tree(level).public_part()};
    const Bytes digest = trees_->link_digest(level, link.child_root);
    return std::ranges::equal(
        root, engine.root_from_signature(trees_->leaf(level), digest, link.values, link.path));
  }

  // It may have been released, so it is never replaced: its one-time key stays spent.
  Error bad_link(unsigned child_level) const {
    unsigned bits = 0;
    for (unsigned level = child_level; level < key_.parameters.levels(); ++level) {
      bits += key_.parameters.height(level);
    }
    const std::uint64_t number = id(child_level).number;
    const bool has_next = bits < 63 && (number + 1) << bits < key_.parameters.capacity();
    const std::string cause = "the stored signature on tree " + std::to_string(number) +
                              " of level " + std::to_string(child_level) +
                              " is not the one that the seed gives";
    if (!has_next) return {Failure::unsafe, cause, "retire this key"};
    return {Failure::unsafe, cause,
            "leave that tree behind with \"hbsign key advance NAME --to " +
                std::to_string((number + 1) << bits) + '"'};
  }

  const PrivateKey& key_;
  TreeStore& store_;
  SharedWork& shared_;
  const Resources& resources_;
  SignatureIndex index_;
  std::unique_ptr<Hierarchy> trees_;
};

// These are mistakes of the calling code: a command refuses such input before it reserves.
void require_randomizer(const PrivateKey& key) {
  if (key.parameters.scheme() != Scheme::hss)
    throw std::invalid_argument{"only LMS takes a counter in its randomizer"};
}

const KeySlot& checked_slot(const Reservation& reservation, const PrivateKey& key,
                            const Message& message) {
  const KeySlot& slot = reservation.slot();
  if (slot.key != key.public_key) throw std::invalid_argument{"a reservation for another key"};
  if ((slot.tuned == CounterPlace::message) != message.counter_at.has_value()) {
    throw std::invalid_argument{"the message and the reservation disagree about the counter"};
  }
  if (message.counter_at && *message.counter_at + counter_size > message.tail.size()) {
    throw std::invalid_argument{"the counter lies outside the message"};
  }
  if (slot.tuned == CounterPlace::randomizer) require_randomizer(key);
  return slot;
}

}  // namespace

Bytes short_message(const Message& message) {
  Bytes bytes;
  message.stream(std::nullopt, [&](ByteView more) {
    if (bytes.size() + more.size() > max_randomizer_message) {
      throw Error{
          Failure::usage,
          "tuning the randomizer hashes all the signed bytes in each trial, so it takes at most " +
              std::to_string(max_randomizer_message),
          "leave --tune-in out; or sign a digest of the file"};
    }
    append(bytes, more);
  });
  return bytes;
}

Signer::Signer(const PrivateKey& key, TreeStore& trees, Resources resources)
    : key_{key},
      trees_{trees},
      resources_{std::move(resources)},
      shared_{std::make_shared<SharedWork>()} {}

Signer Signer::with(Resources resources) const {
  Signer other = *this;
  other.resources_ = std::move(resources);
  return other;
}

SearchJob Signer::search_job(SignatureIndex index, const Message& message,
                             std::uint64_t trials) const {
  const Descent descent{key_, trees_, *shared_, resources_, index};
  const Hierarchy& trees = descent.trees();
  const Bytes prefix = trees.message_prefix(trees.randomizer(), key_root(key_.public_key));

  if (!message.counter_at) {  // C ends the prefix (RFC 8554, Algorithm 3).
    require_randomizer(key_);
    const auto before = [&](const Sink& sink) {
      sink(ByteView{prefix}.first(prefix.size() - counter_size));
    };
    return SearchJob::between(key_.parameters.bottom(), before, short_message(message), trials);
  }
  const ByteView tail = message.tail;
  const std::size_t at = *message.counter_at;
  const auto before = [&](const Sink& sink) {
    sink(prefix);
    if (message.head) message.head(sink);
    sink(tail.first(at));
  };
  return SearchJob::between(key_.parameters.bottom(), before, tail.subspan(at + counter_size),
                            trials);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): taking the reservation is what spends it.
Signature Signer::sign(Reservation reservation, const Message& message) {
  const KeySlot& slot = checked_slot(reservation, key_, message);
  if (slot.tuned.has_value() != slot.binding.has_value()) {
    throw std::invalid_argument{"a reservation is bound if and only if it is tuned"};
  }
  const Descent descent{key_, trees_, *shared_, resources_, slot.index};
  const Hierarchy& trees = descent.trees();
  const unsigned bottom = key_.parameters.levels() - 1;

  std::optional<Counter> counter;
  Bytes randomizer = trees.randomizer();
  if (slot.binding) counter = slot.binding->counter;
  if (counter && slot.tuned == CounterPlace::randomizer) {
    randomizer.resize(randomizer.size() - counter_size);
    append_big_endian(randomizer, static_cast<std::uint64_t>(*counter), counter_size);
  }
  const SignedMessage hashed{trees.tree(bottom).public_part(),
                             trees.message_prefix(randomizer, key_root(key_.public_key)),
                             [&](const Sink& sink) { message.stream(counter, sink); }};
  const Bytes& digest = hashed.digest();
  if (slot.binding && digest != slot.binding->digest) {
    throw Error{Failure::unsafe, "this index is bound to another digest; nothing was signed",
                "sign again under a new request id"};
  }

  std::vector<TreeSignature> levels = descent.links();
  Bytes path = descent.path(bottom, descent.root_below(levels));
  Bytes values = trees.tree(bottom).sign_once(cpu_kernel(resources_), trees.leaf(bottom), digest);
  levels.push_back({std::move(values), std::move(path), {}});
  Bytes signature = trees.encode(randomizer, levels);

  const Verdict verdict = hashed.verify(key_.public_key, signature);
  if (!verdict.valid || !verdict.facts || verdict.facts->index != slot.index) {
    wipe(levels.back().values.data(), levels.back().values.size());
    wipe(signature.data(), signature.size());  // It may sign some other digest.
    throw computation_fault("the new signature does not verify");
  }
  return {slot.index, digest, std::move(signature), verdict.chain_steps};
}

void Signer::check_seed() const {
  Descent{key_, trees_, *shared_, resources_, SignatureIndex{0}}.path(0, key_root(key_.public_key));
}

std::vector<TreeId> Signer::store_links(SignatureIndex index) {
  const Descent descent{key_, trees_, *shared_, resources_, index};
  const std::size_t links = descent.links().size();
  std::vector<TreeId> children;
  for (unsigned level = 1; level <= links; ++level) children.push_back(descent.id(level));
  return children;
}

}  // namespace hbsign::sign
