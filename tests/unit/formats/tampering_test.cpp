// Every byte of the sample containers is changed in turn, and each is cut at every length.
#include <algorithm>

#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "formats/container.hpp"
#include "formats/image.hpp"
#include "formats/public_key.hpp"
#include "formats/scheme.hpp"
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
        key_{formats::read_public_key(sample(key), std::nullopt)} {
    if (format == Format::mcuboot_lms) key_ = formats::convert(key_, Scheme::lms).value();
  }

  // What `verify` reports, or nothing if it exits with 1. Any other failure escapes.
  std::optional<formats::Facts> verdict(const Bytes& candidate) const {
    try {
      app::Accepted accepted = accept(MemorySource{candidate});
      accepted.facts.emplace_back("index", static_cast<std::uint64_t>(accepted.signature.index));
      return accepted.facts;
    } catch (const Error& error) {
      if (error.failure() != Failure::invalid) throw;
      return std::nullopt;
    }
  }

  Range signature() const {
    const MemorySource file{bytes};
    const Bytes found = open(file).claims.front().signature;
    return {text_of(bytes).find(text_of(found)), found.size()};
  }

  std::string name;
  Bytes bytes;

 private:
  formats::Container open(const Source& file) const {
    static const MemorySource content{sample("app.bin")};
    return formats::open_container(format_, file, key_.scheme,
                                   []() -> const Source& { return content; });
  }

  app::Accepted accept(const Source& file) const {
    if (format_ != Format::image && format_ != Format::mcuboot_lms) {
      return app::accept_any(open(file), key_);
    }
    const formats::ImageCheck check{file, format_, key_, 0, sign::verifier_options(key_)};
    return app::accept(sign::verdict_of(check.verifier(), check.verdict()), check.facts());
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
  constexpr std::size_t kAlgorithmAndHeader = 15 + 4;  // Between them and the signature.
  const std::size_t end = sample.signature().first - kAlgorithmAndHeader;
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
  constexpr std::size_t kStride = 7;  // Less than a hash value, so that each one is hit.
  const Sample sample = any_sample();
  const Range signature = sample.signature();
  for (std::size_t at = 0; at < signature.size; at += at < 16 ? 1 : kStride) {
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
