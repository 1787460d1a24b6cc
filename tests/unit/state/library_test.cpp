#include <future>
#include <set>

#include "tests/unit/state/scratch_store.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::state {
namespace {

template <typename Work>
auto on_eight_threads(const Work& work) {
  std::vector<std::future<decltype(work(0))>> running;
  for (int thread = 0; thread < 8; ++thread) {
    running.push_back(std::async(std::launch::async, work, thread));
  }
  std::vector<decltype(work(0))> results;
  for (auto& one : running) results.push_back(one.get());
  return results;
}

TEST_CASE("eight threads sign through one session, and no index twice", "[state]") {
  const ScratchStore store;
  const Key key = store.new_key("5/2,5/2");  // 48 signatures cross into a second lower tree.
  const Session session = key.unlock(nullptr);

  const auto signed_by_thread = on_eight_threads([&](int thread) {
    std::map<std::string, Bytes> signatures;
    for (int turn = 0; turn < 6; ++turn) {
      const std::string text = std::to_string(thread) + " " + std::to_string(turn);
      signatures[text] = output_of(session.sign(request_for("", text)).at(0));
    }
    return signatures;
  });

  std::set<std::uint64_t> indices;
  for (const auto& signatures : signed_by_thread) {
    for (const auto& [text, signature] : signatures) {
      const std::shared_ptr<Source> content = content_of(text);
      const formats::VerifyOptions options{[&]() -> const Source& { return *content; }};
      indices.insert(formats::verify(formats::Format::raw, key.info().public_key,
                                     MemorySource{signature}, options)
                         .index);
    }
  }
  CHECK(indices.size() == 48);
  CHECK(*indices.rbegin() == 47);
  Audit audit{key.info().public_key, {}};
  audit_store(audit, key);
  CHECK(audit.summary().signatures == 48);
}

TEST_CASE("threads that race one tuned request all get one signature", "[state]") {
  const ScratchStore store;
  const Key key = store.new_key("5/2");
  const Session session = key.unlock(nullptr);

  const std::vector<Bytes> outputs = on_eight_threads([&](int) {
    Request request = request_for("same", "firmware");
    request.tuning = Tuning{CounterPlace::message, std::uint64_t{1} << 40, 0.002};
    return output_of(session.sign(request).at(0));
  });
  CHECK(std::set<Bytes>(outputs.begin(), outputs.end()).size() == 1);
  CHECK(key.status().key.next_index == 1);
}

// 100,000 blank bytes, which turn from zeros into ones when pass `changes_at` begins.
struct WatchedContent final : Source {
  int changes_at = 0;
  mutable int passes = 0;

  std::uint64_t size() const override { return 100'000; }
  void read(std::uint64_t /*offset*/, std::span<std::uint8_t> out) const override {
    std::ranges::fill(out, changes_at != 0 && passes >= changes_at ? 0xff : 0);
  }
  void stream(const Sink& sink) const override {
    ++passes;
    Source::stream(sink);
  }
};

TEST_CASE("long content is read only as often as needed, and a change at any pass is noticed",
          "[state]") {
  const ScratchStore store;
  const Session session = store.new_key("5/2").unlock(nullptr);
  const auto [format, passes] =
      GENERATE(std::pair{formats::Format::raw, 2}, std::pair{formats::Format::image, 3});
  const auto sign = [&, chosen = format](const std::shared_ptr<WatchedContent>& content) {
    return session.sign({.format = chosen, .items = {{"file", content}}}).at(0);
  };
  const auto steady = std::make_shared<WatchedContent>();
  const Signed made = sign(steady);
  CHECK(made.output_sha256() == sha256(output_of(made)));
  CHECK(steady->passes == passes);

  // An image looks at the start of its content even before the first pass.
  for (int pass = format == formats::Format::image ? 1 : 2; pass <= passes; ++pass) {
    const auto fickle = std::make_shared<WatchedContent>();
    fickle->changes_at = pass;
    CHECK_THROWS_WITH(output_of(sign(fickle)), "\"file\" changed while it was being read");
  }
}

TEST_CASE("a retry signs the draft of the first try", "[state]") {
  const ScratchStore store;
  const Session session = store.new_key("5/2").unlock(nullptr);
  const auto sign_draft = [&](const std::string& draft, const std::string& source) {
    Request request = request_for("certificate", draft);
    request.items[0].drafted_from = sha256(bytes_of(source));
    Bytes message;
    session.sign(request).at(0).write_message([&](ByteView piece) { append(message, piece); });
    return std::string{text_of(message)};
  };
  CHECK(sign_draft("serial 1", "subject") == "serial 1");
  CHECK(sign_draft("serial 2", "subject") == "serial 1");
  CHECK_THROWS_AS(sign_draft("serial 1", "another subject"), Error);
}

}  // namespace
}  // namespace hbsign::state
