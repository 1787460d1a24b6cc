#include "core/support/background.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

// No two stretches of it are alike.
Bytes numbered(std::size_t size) {
  Bytes bytes(size);
  for (std::size_t at = 0; at + sizeof at <= size; at += 1021)
    std::memcpy(&bytes[at], &at, sizeof at);
  bytes.back() = 0xa5;
  return bytes;
}

bool same(const Bytes& one, const Bytes& other) { return one == other; }  // Catch would print them.

TEST_CASE("reading ahead gives every byte once and in order", "[background]") {
  const Bytes content =
      numbered(GENERATE(std::size_t{1}, 2 * background_piece, 2 * background_piece + 1,
                        3 * background_piece, 4 * background_piece - 1));
  Bytes seen;
  stream_reading_ahead(
      MemorySource{content}, [&](ByteView bytes) { append(seen, bytes); }, 0);
  CHECK(same(seen, content));
}

TEST_CASE("a failure on either side ends reading ahead", "[background]") {
  struct Shrunk final : Source {
    std::uint64_t size() const override { return 5 * background_piece; }
    void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
      if (offset + out.size() > 3 * background_piece) throw changed_while_read("file");
    }
  };
  std::size_t seen = 0;
  CHECK_THROWS_AS(stream_reading_ahead(
                      Shrunk{}, [&](ByteView bytes) { seen += bytes.size(); }, 0),
                  Error);
  CHECK(seen == 3 * background_piece);
  CHECK_THROWS_AS(stream_reading_ahead(
                      Shrunk{}, [](ByteView) { throw std::length_error{"full"}; }, 0),
                  std::length_error);
}

TEST_CASE("writing in the background leaves every byte in the file", "[background]") {
  const Bytes content =
      numbered(GENERATE(std::size_t{1}, background_piece, 3 * background_piece + 7));
  const std::size_t step = GENERATE(std::size_t{70001}, 4 * background_piece);
  const File file = File::temporary();
  BackgroundWriter writer{file};
  for (std::size_t at = 0; at < content.size(); at += step) {
    writer.write(ByteView{content}.subspan(at, std::min(step, content.size() - at)));
  }
  writer.finish();
  Bytes found(content.size() + 1);
  found.resize(file.read_at(0, found));
  CHECK(same(found, content));
}

TEST_CASE("a write that fails in the background is reported", "[background]") {
  const File full = File::open("/dev/full", O_WRONLY);
  const std::string no_room = std::make_error_code(std::errc::no_space_on_device).message();
  BackgroundWriter writer{full};
  writer.write(Bytes(background_piece));
  SECTION("by the next piece") {
    CHECK_THROWS_WITH(writer.write(Bytes(background_piece)), no_room);
  }
  SECTION("or at the end") { CHECK_THROWS_WITH(writer.finish(), no_room); }
}

}  // namespace
}  // namespace hbsign::test
