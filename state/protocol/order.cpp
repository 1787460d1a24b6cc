// The step before an index is spent: reading the content, and finding all that is wrong.
#include "core/kernels/side_by_side.hpp"
#include "core/support/secret.hpp"
#include "state/protocol/reservations.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

// The first whole pass over the content takes its hash. Every later one must see the same bytes.
class PinnedContent final : public Source {
 public:
  explicit PinnedContent(Item item) : item_{std::move(item)} {}

  // Makes that first pass, unless the envelope has, and checks what the envelope has peeked at.
  Sha256Digest pin() {
    const Sha256Digest hash = sha256_ ? *sha256_ : hash_beside([](ByteView) {});
    sha256_ = hash;
    for (const auto& [offset, seen] : std::exchange(peeks_, {})) {
      Bytes now(seen.size());
      item_.content->read(offset, now);
      if (now != seen) throw changed_while_read(item_.name);
    }
    return hash;
  }

  std::uint64_t size() const override { return item_.content->size(); }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    item_.content->read(offset, out);
    if (!sha256_) peeks_.emplace_back(offset, to_bytes(out));
  }
  void stream(const Sink& sink) const override {
    const Sha256Digest seen = hash_beside(sink);
    if (!sha256_) sha256_ = seen;
    if (seen != sha256_) throw changed_while_read(item_.name);
  }

 private:
  Sha256Digest hash_beside(const Sink& sink) const {
    kernels::Midstate hash{kernels::Hash::sha256};
    item_.content->stream(kernels::SideBySide::before(hash, sink));
    return hash.sha256();
  }

  Item item_;
  // Both are constant once pin() has returned.
  mutable std::optional<Sha256Digest> sha256_;
  mutable std::vector<std::pair<std::uint64_t, Bytes>> peeks_;  // Reads before the first pass.
};

struct Wrapped {
  PinnedContent content;
  formats::Envelope envelope = {};  // It borrows the content.
};

void check_randomizer_fits(const sign::ParameterSet& parameters, const Message& message) {
  if (parameters.scheme() != Scheme::hss) {
    throw Error{Failure::usage, "only LMS and HSS have a randomizer to tune",
                "leave --tune-in out"};
  }
  sign::short_message(message);
}

// Stores keep a hash of these, so a new option must add nothing here while it is not given.
Cells given_options(const Request& request) {
  Cells cells;
  for (const auto& [name, value] : formats::listed(request.options)) {
    cells.emplace_back(name);
    std::visit([&](const auto& given) { cells.emplace_back(given); }, value);
  }
  if (const std::optional<Tuning>& tuning = request.tuning) {
    cells.insert(cells.end(), {"trials", tuning->trials_asked.value_or(tuning->trials)});
    if (tuning->seconds) {
      cells.insert(cells.end(), {"tune-ms", static_cast<std::uint64_t>(*tuning->seconds * 1000)});
    }
  }
  return cells;
}

std::optional<Counter> counter_of(const Signed& made) {
  return made.binding ? std::optional{made.binding->counter} : std::nullopt;
}

}  // namespace

void Signed::write(const Sink& out) const {
  envelope->write(counter_of(*this), signature.bytes, out);
}

Sha256Digest Signed::output_sha256() const {
  return envelope->output_sha256(counter_of(*this), signature.bytes);
}

void Signed::write_message(const Sink& out) const {
  envelope->message.stream(counter_of(*this), out);
}

Order::Order(std::shared_ptr<ConnectionPool> pool, KeyInfo key, Request request, Context context)
    : pool_{std::move(pool)},
      key_{std::move(key)},
      request_{std::move(request)},
      context_{std::move(context)},
      indices_(request_.items.size()) {
  if (request_.items.empty())
    throw Error{Failure::usage, "there is nothing to sign", "name a file"};
  if (request_.tuning) require_seed(key_, NeedsSeed::tuning);
  if (request_.id.empty()) request_.id = "auto-" + unique_name();
  sign::check_device(context_.resources, key_.parameters);

  Cells options = given_options(request_);
  Cells hashes;
  for (const Item& item : request_.items) {
    const Content& content = contents_.emplace_back(read(item));
    // Whatever the envelope put round the content is bound to the index as well.
    if (!item.drafted_from) options.emplace_back(content.envelope->message.tail);
    hashes.emplace_back(to_bytes(item.drafted_from.value_or(content.sha256)));
  }
  const std::optional<Tuning>& tuning = request_.tuning;
  Cells cells{std::string{name_of(request_.format)},
              tuning ? 1 + static_cast<std::uint64_t>(tuning->place) : 0, encode(options)};
  cells.insert(cells.end(), hashes.begin(), hashes.end());
  fingerprint_ = hash_cells("hbsign request", cells);
}

Order::Content Order::read(const Item& item) const {
  const std::optional<Tuning>& tuning = request_.tuning;
  const formats::EnvelopeOptions options{request_.format,
                                         key_.public_key,
                                         key_.parameters.signature_size(),
                                         tuning && tuning->place == CounterPlace::message,
                                         request_.options,
                                         key_.parameters.name(),
                                         request_.items.size() == 1};
  formats::check_content_size(*item.content, options);
  const std::shared_ptr<Wrapped> wrapped{new Wrapped{PinnedContent{item}}};
  wrapped->envelope = formats::make_envelope(wrapped->content, options);
  const Sha256Digest content_hash = wrapped->content.pin();
  if (tuning && tuning->place == CounterPlace::randomizer) {
    check_randomizer_fits(key_.parameters, wrapped->envelope.message);
  }
  return {content_hash, {wrapped, &wrapped->envelope}};
}

// Puts the content that an earlier try left in place of the caller's, or with nothing takes that
// back.
void Order::adopt(std::size_t item, const std::optional<Bytes>& draft) {
  Item drafted = request_.items.at(item);
  if (!drafted.drafted_from) return;
  if (draft) drafted.content = std::make_shared<MemorySource>(*draft);
  contents_.at(item) = read(drafted);
}

std::optional<Signed> Order::earlier(std::size_t item) const {
  const std::optional<std::uint64_t> index = indices_.at(item);
  const auto record =
      index ? find_reservation(pool_->borrow()->database(), key_, *index) : std::nullopt;
  if (!record || !record->is_signed()) return std::nullopt;
  return Signed{item, record->recorded(), record->binding(), contents_.at(item).envelope};
}

}  // namespace hbsign::state
