// A witness as objects in an S3 bucket. Each append creates one, under a key that its offset fixes,
// so of all who go on from the same record the server lets one succeed. Nothing is ever
// overwritten.
#include "core/support/secret.hpp"
#include "core/support/sha256.hpp"
#include "state/store/sql/encoding.hpp"
#include "state/witness/bucket.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

// Keys count down, so that a list has the newest first. The slashes keep folders small, for servers
// that have real ones.
std::string object_key(const std::string& name, std::uint64_t offset) {
  Bytes inverse;
  append_big_endian(inverse, ~offset, 8);
  return name + '/' + to_hex(inverse).insert(11, "/").insert(9, "/");
}

// Nothing for a key that object_key() could not have made.
std::optional<std::uint64_t> offset_in(const std::string& name, const std::string& key) {
  std::string digits = key.substr(std::min(name.size(), key.size()));
  std::erase(digits, '/');
  const std::uint64_t offset = ~read_big_endian(from_hex(digits).value_or(Bytes{}));
  return object_key(name, offset) == key ? std::optional{offset} : std::nullopt;
}

// Only an object says where the next one is, and a server may take long to answer each. So this
// lists a folder, which spans 1 MiB of the log, and fetches its objects some at a time. The list is
// no more than a hint: an object that it lacks is asked for all the same.
class ReadAhead {
 public:
  ReadAhead(Bucket& bucket, std::string name, std::uint64_t end)
      : bucket_{bucket}, name_{std::move(name)}, end_{end} {}

  // Each call has a higher offset than the last. Empty if there is no such object.
  Bytes content_at(std::uint64_t offset) {
    const std::string key = object_key(name_, offset);
    const std::string folder = key.substr(0, key.rfind('/') + 1);
    if (std::exchange(folder_, folder) != folder) list_folder();
    if (unasked_.contains(offset)) fetch_from(offset);
    auto fetched = fetched_.extract(key);
    return fetched ? std::move(fetched.mapped()) : bucket_.get(key).value_or(Bytes{});
  }

 private:
  void list_folder() {
    unasked_.clear();
    for (const std::string& key : bucket_.keys(folder_)) {
      const std::optional<std::uint64_t> offset = offset_in(name_, key);
      if (offset && *offset < end_) unasked_.insert(*offset);
    }
  }

  void fetch_from(std::uint64_t offset) {
    constexpr std::size_t at_once = 16;
    std::vector<std::string> keys;
    for (auto next = unasked_.find(offset); next != unasked_.end() && keys.size() < at_once;
         next = unasked_.erase(next)) {
      keys.push_back(object_key(name_, *next));
    }
    fetched_ = bucket_.try_to_get(keys);
  }

  Bucket& bucket_;
  std::string name_;
  std::uint64_t end_;
  std::string folder_;
  std::set<std::uint64_t> unasked_;  // Offsets in that folder.
  std::map<std::string, Bytes> fetched_;
};

struct Object {
  std::string line;
  Bytes endpoint;  // The hash of the address at which the server was found to honour the condition.
  Bytes nonce;     // So that a writer whose answer was lost knows its own.
  Bytes log;

  Bytes content(const std::string& key) const {
    Cells cells{line, endpoint, nonce, log};
    cells.emplace_back(hash_cells("hbsign object " + key, cells));
    return encode(cells);
  }
};

std::optional<Object> read_object(const std::string& key, const Bytes& content) try {
  const Row row{{"line", "endpoint", "nonce", "log"}, decode(content).value_or(Cells{})};
  Object object{row.text("line"), row.bytes("endpoint"), row.bytes("nonce"), row.bytes("log")};
  return object.content(key) == content ? std::optional{std::move(object)} : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

class BucketWitness final : public Witness {
 public:
  BucketWitness(const std::string& url, const Hooks& hooks)
      : bucket_{url, hooks}, endpoint_{to_bytes(sha256(bytes_of(bucket_.endpoint())))} {}

  std::optional<Record> read(const std::string& name) override {
    const std::optional<std::string> key = bucket_.first_key(name + '/');
    if (!key) return std::nullopt;
    const std::optional<Object> newest = read_object(*key, bucket_.get(*key).value_or(Bytes{}));
    if (!newest) return Record{"damaged", {}};
    honours_condition_ |= newest->endpoint == endpoint_;
    return Record{newest->line, {}};
  }

  void read_log(const std::string& name, std::uint64_t from, std::uint64_t to,
                const Sink& sink) override {
    ReadAhead objects{bucket_, name, to};
    while (from < to) {
      const std::optional<Object> object =
          read_object(object_key(name, from), objects.content_at(from));
      if (!object || object->log.empty()) return;
      sink(object->log);
      from += object->log.size();
    }
  }

  std::vector<std::string> list(const std::string& prefix) override {
    return bucket_.folders(prefix);
  }

  bool append(const std::string& name, const std::optional<Record>& before,
              const Addition& addition) override {
    if (before && addition.offset == 0) {  // Nothing says where a damaged record's log ends.
      throw Error{Failure::unsafe,
                  "the newest object of a record in " + bucket_.description() + " is damaged",
                  "find out who changed it, and recover the key with another prefix as --witness"};
    }
    check_writable(name);
    const std::string key = object_key(name, addition.offset);
    const Bytes content = Object{addition.line(""), endpoint_, to_bytes(bytes_of(unique_name())),
                                 to_bytes(addition.log)}
                              .content(key);
    return bucket_.create(key, content) || bucket_.get(key) == content;
  }

  void check_writable(const std::string&) override {
    if (!honours_condition_) check_fit_for_new_key();
  }

  // Some servers take the header and ignore it. They would let every copy of a store through.
  void check_fit_for_new_key() override {
    const auto creates = [&] { return bucket_.create("probe", to_bytes(bytes_of(unique_name()))); };
    const bool made_first = creates();
    if (made_first && creates()) {
      throw Error{Failure::unsafe,
                  bucket_.description() +
                      " ignores If-None-Match, so it could not stop two copies " +
                      "of a store from signing with one index",
                  "use a server, and a proxy, that honour conditional writes"};
    }
    honours_condition_ = true;
  }

  WitnessFacts facts() override { return {WitnessFacts::bucket, bucket_.description()}; }

 private:
  Bucket bucket_;
  Bytes endpoint_;
  bool honours_condition_ = false;
};

}  // namespace

std::unique_ptr<Witness> open_bucket_witness(const std::string& url, const Hooks& hooks) {
  return std::make_unique<BucketWitness>(url, hooks);
}

}  // namespace hbsign::state
