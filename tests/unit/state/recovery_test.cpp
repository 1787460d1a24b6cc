#include "tests/unit/state/scratch_store.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::state {
namespace {

Signed sign_with(const Key& key, const std::string& id) {
  return key.unlock(nullptr).sign(request_for(id, "content of " + id)).at(0);
}

KeyInfo recover_key(const Key& key, const Recovery& recovery) {
  return recover(key.unlock(nullptr), recovery, {});
}

// A key that has signed "first" and "second" since its store was copied to old.db.
struct Backup : ScratchStore {
  Backup() {
    new_key("5/2");
    copy_to("old.db");
    first = output_of(sign_with(latest(), "first"));
    sign_with(latest(), "second");
  }

  Key latest() const { return open().key("key"); }
  Key old() const { return open("old.db").key("key"); }

  Bytes first;
};

TEST_CASE_METHOD(Backup, "an old copy is frozen until it is recovered, and then the newer one is",
                 "[state]") {
  CHECK(failure_of([&] { sign_with(old(), "third"); }) == Failure::unsafe);
  CHECK(recover_key(old(), {}).next_index == 2);
  CHECK(output_of(sign_with(old(), "first")) == first);
  CHECK(sign_with(old(), "third").index() == 2);
  CHECK(failure_of([&] { sign_with(latest(), "fourth"); }) == Failure::unsafe);
}

TEST_CASE_METHOD(Backup, "no recovery goes below the witness or beyond the range", "[state]") {
  CHECK(failure_of([&] { recover_key(old(), {.to = 1}); }) == Failure::usage);
  CHECK(failure_of([&] { recover_key(old(), {.end = 33}); }) == Failure::usage);
  CHECK(recover_key(old(), {.to = 5}).next_index == 5);
}

TEST_CASE_METHOD(Backup, "a recovery uses the log that was fetched for it, unless that is outdated",
                 "[state]") {
  FetchedLog log;
  CHECK(indices_lost(old(), {}, log) == 0);
  const FetchedLog fetched = log;
  indices_lost(old(), {}, log);
  CHECK((fetched != nullptr && log == fetched));
  sign_with(latest(), "third");
  CHECK(recover(old().unlock(nullptr), {}, {}, log).next_index == 3);
}

TEST_CASE_METHOD(Backup, "an old copy learns of a split and of a retirement", "[state]") {
  const std::string destination = open("other.db").id_for_splits();
  split_off(latest().unlock(nullptr), {8, destination, false, {}}, {}, [](ByteView) {});
  CHECK(recover_key(old(), {}).end_index == 24);
  CHECK(splits_of(old()).at(0).destination == destination);
  retire(old(), {});
  CHECK(failure_of([&] { recover_key(latest(), {}); }) == Failure::exhausted);
}

TEST_CASE_METHOD(Backup, "a key that has moved to another witness signs only there", "[state]") {
  move_witness(latest().unlock(nullptr), path("second"), {});
  CHECK(failure_of([&] { sign_with(latest(), "third"); }) == Failure::unsafe);
  const Key copy = Store::open({path("old.db"), path("second")}).key("key");
  recover_key(copy, {});
  CHECK(output_of(sign_with(copy, "first")) == first);
}

}  // namespace
}  // namespace hbsign::state
