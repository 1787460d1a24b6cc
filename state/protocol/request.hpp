// What is asked of a key, and what comes back.
#pragma once

#include <algorithm>
#include <memory>

#include "core/sign/signer.hpp"
#include "formats/envelope.hpp"
#include "state/log/journal.hpp"
#include "state/protocol/search_files.hpp"
#include "state/store/key_info.hpp"

namespace hbsign::state {

class Order;
class ConnectionPool;

bool may_sign(const KeyInfo& key, formats::Format format);

struct Tuning {
  CounterPlace place;
  std::uint64_t trials;                  // Counters 0 to trials - 1.
  std::optional<double> seconds = {};    // Stop when they are up.
  bool accept_best = false;              // Settle for what has been searched so far.
  std::vector<ResultFile> results = {};  // Of an exported job, in place of a search.

  // What was asked for, if a front end has cut `trials` down to a limit of its own. A retry is
  // known by this, so that the limit may change in between.
  std::optional<std::uint64_t> trials_asked = {};
};

struct Item {
  std::string name;  // For the log and for messages.
  std::shared_ptr<const Source> content;

  // For content that differs on each try, as a certificate's serial and dates do: the hash of what
  // it was drafted from. The reservation then keeps the first try's content, and a retry signs
  // that.
  std::optional<Sha256Digest> drafted_from = {};

  // Set by whoever drafted a certificate with 128 random bits. Any other serial is sought in the
  // log.
  bool has_random_serial = false;
};

struct Admission {
  const Journal& journal;
  const Order& order;
  std::uint64_t new_indices;     // About to be taken: 0 for a retry.
  std::uint64_t unsigned_items;  // Those, and the ones that an earlier try reserved and left.
  std::string& evidence;         // The context's, to add to.
};

// Plain data: what is to be signed, and how.
struct Request {
  std::string id = {};  // A retry with the same id gets the same signatures. Empty makes one up.
  formats::Format format = formats::Format::raw;
  formats::FormatOptions options = {};
  std::optional<Tuning> tuning = {};
  std::vector<Item> items = {};
};

// What a front end adds to a request on the machine that signs.
struct Context {
  sign::Resources resources = {};
  std::size_t id_prefix = 0;  // So many bytes of the request's id are not the caller's.

  // A JSON object, such as {"by": ...}, for each `sign` entry of the log. There it gains the
  // output's hash, what the envelope knows of the content, and a MAC.
  std::string evidence = "{}";

  // Called under the key's lock, in the transaction that reserves. It refuses by throwing, or by
  // returning the Error if what it has appended is to stay. May be null.
  std::function<std::optional<Error>(const Admission&)> admit = {};

  // For a process that goes on signing: the next lower tree is built before it is needed.
  bool works_ahead = false;

  // Asked after a search was stopped: true signs with its best so far. May be null.
  std::function<bool(const sign::SearchProgress&)> settle = {};
};

// One item's signature, verified and recorded.
struct Signed {
  std::size_t item;
  sign::Signature signature;
  std::optional<sign::Binding> binding;  // If it was tuned.
  std::shared_ptr<const formats::Envelope> envelope;
  bool more_follow = false;  // Others of the same commit are released right after it.

  std::uint64_t index() const { return static_cast<std::uint64_t>(signature.index); }

  // These read the content again, and throw at its end if it has changed.
  void write(const Sink& out) const;          // The signature file or container.
  void write_message(const Sink& out) const;  // The bytes that the signature covers.

  Sha256Digest output_sha256() const;  // Of what write() gives.
};

struct ExportedJob {
  std::uint64_t index;
  std::string json;
};

// A request that is bound to the bytes of its content. For one thread.
class Order {
 public:
  // For a key that is somewhere else: it makes the checks that need no store, and signs nothing.
  Order(KeyInfo key, Request request) : Order{nullptr, std::move(key), std::move(request), {}} {}
  void learn(KeyInfo key, std::string request_id) {  // What the answer from there said.
    key_ = std::move(key);
    request_.id = std::move(request_id);
  }

  const KeyInfo& key() const { return key_; }          // As of the last step.
  const Request& request() const { return request_; }  // Its id is never empty.
  const Context& context() const { return context_; }
  std::string callers_id() const { return request_.id.substr(context_.id_prefix); }
  const Bytes& fingerprint() const { return fingerprint_; }
  const Sha256Digest& sha256(std::size_t item) const { return contents_.at(item).sha256; }
  const formats::Envelope& envelope(std::size_t item) const { return *contents_.at(item).envelope; }

  // Whether it has its indices, from an earlier try or this one.
  bool is_reserved(std::size_t item = 0) const { return indices_.at(item).has_value(); }

  // How many of its items have no index yet.
  std::uint64_t unreserved() const {
    return static_cast<std::uint64_t>(std::ranges::count(indices_, std::optional<std::uint64_t>{}));
  }

  // What an earlier try signed. It may be compared with a file, but only Session::sign() releases.
  std::optional<Signed> earlier(std::size_t item) const;

 private:
  friend class Key;
  friend class Session;
  friend class Reservations;
  friend class Intents;

  struct Content {
    Sha256Digest sha256;
    std::shared_ptr<const formats::Envelope> envelope;
  };
  Order(std::shared_ptr<ConnectionPool> pool, KeyInfo key, Request request, Context context);
  Content read(const Item& item) const;
  void adopt(std::size_t item, const std::optional<Bytes>& draft);

  std::shared_ptr<ConnectionPool> pool_;
  KeyInfo key_;
  Request request_;
  Context context_;
  std::vector<Content> contents_;
  Bytes fingerprint_;  // Of all but the id and the items' names.
  std::vector<std::optional<std::uint64_t>> indices_;
  bool is_checked_ = false;  // Against the store and the witness.
};

}  // namespace hbsign::state
