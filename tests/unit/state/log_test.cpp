#include "state/log/history.hpp"
#include "tests/unit/state/scratch_store.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::state {
namespace {

// That of a key with the indices 0 to 31, of which the first is reserved.
History history_with(const std::vector<LogEntry>& later) {
  std::vector<LogEntry> entries{{.event = event::keygen, .count = 32},
                                {.event = event::reserve, .count = 1}};
  entries.insert(entries.end(), later.begin(), later.end());
  History history;
  Bytes head(32);
  for (LogEntry& entry : entries) {
    entry.sequence = history.entries + 1;
    entry.previous = head;
    head = entry.hash();
    history.add(entry);
  }
  return history;
}

LogEntry signature_with(std::uint64_t index) {
  return {.event = event::sign, .index = index, .count = 1, .evidence = Bytes(32, 1)};
}

TEST_CASE("an index is open until it has signed, been skipped or been voided", "[state]") {
  CHECK(history_with({}).is_open(0));
  CHECK_FALSE(history_with({}).is_open(32));
  CHECK_FALSE(history_with({signature_with(0)}).is_open(0));
  CHECK_FALSE(history_with({{.event = event::skip, .index = 1, .count = 4}}).is_open(4));
  const History recovered = history_with(
      {{.event = event::recover, .index = 1, .count = 31, .detail = recovered::from_log}});
  CHECK((!recovered.is_open(0) && recovered.is_open(1) && recovered.gaps == 0));
}

TEST_CASE("a history keeps only the indices that have not signed", "[state]") {
  const History history =
      history_with({{.event = event::reserve, .index = 1, .count = 1}, signature_with(0)});
  CHECK((history.reserved.size() == 1 && history.reserved.contains(1)));
}

TEST_CASE("no history signs twice, signs unreserved or takes an index back", "[state]") {
  for (const std::vector<LogEntry>& later :
       std::vector<std::vector<LogEntry>>{{signature_with(0), signature_with(0)},
                                          {signature_with(1)},
                                          {{.event = event::reserve, .index = 0, .count = 1}},
                                          {{.event = event::recover, .index = 1, .count = 32}},
                                          {{.event = event::split, .index = 0, .count = 32}}}) {
    CHECK(failure_of([&] { history_with(later); }) == Failure::unsafe);
  }
}

TEST_CASE("an audit is complete only with every logged signature among its files", "[state]") {
  const ScratchStore store;
  const Key key = store.new_key("5/2");
  const Session session = key.unlock(nullptr);
  const MemorySource signature{output_of(session.sign(request_for("a", "first")).at(0))};
  session.sign(request_for("b", "second"));

  const auto audit_of = [&](const std::string& content, bool complete) {
    const auto source = content_of(content);
    Audit audit{key.info().public_key, {complete}};
    audit.add_file("a.sig", signature, {[&]() -> const Source& { return *source; }});
    audit_witness(audit, store.path("witness"), {});
    return audit;
  };
  CHECK_FALSE(audit_of("first", false).shortfall());
  CHECK(audit_of("first", true).indices(Finding::unpublished) == std::vector<std::uint64_t>{1});
  CHECK(audit_of("changed", false).count(Finding::unverified) == 1);
}

}  // namespace
}  // namespace hbsign::state
