// Every byte of the sample containers is changed in turn, and each is cut at every length.
#include <algorithm>

#include "app/cli/input.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/verify.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using formats::Format;

Bytes sample(const std::string& name) {
  return app::read_file("tests/cli/formats/samples/" + name, "sample", 1 << 16);
}

struct Range {
  std::size_t first;
  std::size_t size;

  bool has(std::size_t offset) const { return offset >= first && offset - first < size; }
};

class Sample {
 public:
  Sample(Format format, const std::string& file, const std::string& key)
      : name{file},
        bytes{sample(file)},
        format_{format},
        key_{formats::read_public_key(sample(key), std::nullopt)} {}

  // What `verify` reports, or nothing if it exits with 1. Any other failure escapes.
  std::optional<formats::Facts> verdict(const Bytes& candidate) const {
    try {
      const formats::VerifyOptions options{name.ends_with(".img") ? nullptr : content};
      formats::Verified verified = formats::verify(format_, key_, MemorySource{candidate}, options);
      verified.facts.emplace_back("index", verified.index);
      return verified.facts;
    } catch (const Error& error) {
      if (error.failure() != Failure::invalid) throw;
      return std::nullopt;
    }
  }

  Range signature() const {
    const MemorySource file{bytes};
    const Bytes found =
        formats::open_container(format_, file, key_.scheme, content).signatures.front().bytes;
    return {text_of(bytes).find(text_of(found)), found.size()};
  }

  std::string name;
  Bytes bytes;

 private:
  static const Source& content() {
    static const MemorySource source{sample("app.bin")};
    return source;
  }

  Format format_;
  PublicKey key_;
};

Sample any_sample() {
  return GENERATE(Sample{Format::image, "hss.img", "hss.pub"},
                  Sample{Format::mcuboot_lms, "mcuboot.img", "mcuboot.pub"},
                  Sample{Format::cms, "app.bin.p7s", "hss.pub"},
                  Sample{Format::cose, "app.bin.cose", "hss.pub"},
                  Sample{Format::x509, "hss.crt", "hss.pub"});
}

// Where the signed bytes lie, going by each format's specification.
std::vector<Range> signed_ranges(const Sample& sample) {
  const std::string_view text = text_of(sample.bytes);
  if (sample.name.ends_with(".img")) {
    return {{0, text.rfind("\x07\x69", sample.signature().first - 76)}};
  }
  if (sample.name.ends_with(".cose")) return {{2, 5}, {text.find("\x58\x28"), 2 + 40}};
  constexpr std::size_t algorithm_and_header = 15 + 4;  // Between them and the signature.
  const std::size_t end = sample.signature().first - algorithm_and_header;
  if (sample.name.ends_with(".crt")) return {{4, end - 1 - 4}};
  const std::size_t first = text.find('\xa0', text.rfind("\x65\x03\x04\x02\x01", end));
  return {{first, end - first}};
}

}  // namespace

TEST_CASE("no changed bit outside a signature changes what is reported as signed", "[formats]") {
  const Sample sample = any_sample();
  const std::optional<formats::Facts> original = sample.verdict(sample.bytes);
  const std::vector<Range> ranges = signed_ranges(sample);
  const Range signature = sample.signature();
  REQUIRE(original);
  REQUIRE(ranges.back().size >= 42);

  Bytes changed = sample.bytes;
  for (std::size_t offset = 0; offset < changed.size(); ++offset) {
    if (signature.has(offset)) continue;
    const bool is_signed = std::ranges::any_of(ranges, [&](Range r) { return r.has(offset); });
    for (unsigned bit = 0; bit < 8; ++bit) {
      changed[offset] = static_cast<std::uint8_t>(sample.bytes[offset] ^ 1U << bit);
      const std::optional<formats::Facts> verdict = sample.verdict(changed);
      if (verdict && (is_signed || verdict != original)) {
        FAIL(sample.name << " is accepted with bit " << bit << " of byte " << offset << " changed");
      }
    }
    changed[offset] = sample.bytes[offset];
  }
}

TEST_CASE("a changed byte of the signature makes a container not valid", "[formats]") {
  constexpr std::size_t stride = 7;  // Less than a hash value, so that each one is hit.
  const Sample sample = any_sample();
  const Range signature = sample.signature();
  for (std::size_t at = 0; at < signature.size; at += at < 16 ? 1 : stride) {
    Bytes changed = sample.bytes;
    changed[signature.first + at] ^= 0x10;
    INFO(sample.name << ", byte " << at);
    REQUIRE_FALSE(sample.verdict(changed));
  }
}

TEST_CASE("a container that is cut short anywhere is not valid", "[formats]") {
  const Sample sample = any_sample();
  for (std::size_t size = 0; size < sample.bytes.size(); ++size) {
    INFO(sample.name << ", " << size << " bytes");
    REQUIRE_FALSE(sample.verdict(to_bytes(ByteView{sample.bytes}.first(size))));
  }
}

}  // namespace hbsign::test
