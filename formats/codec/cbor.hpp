// CBOR (RFC 8949) through libcbor's streaming interface, which allocates nothing: a length that
// promises gigabytes costs no more than any other.
#pragma once

#include "core/support/bytes.hpp"

namespace hbsign::formats::cbor {

inline constexpr unsigned max_depth = 16;

enum class Kind { natural, negative, bytes, text, array, map, tag, null, stop, other };

// One data item, without the items inside it.
struct Head {
  Kind kind = Kind::other;
  std::uint64_t value = 0;  // The number, tag or count; a negative integer is -1 - value.
  ByteView string;
  bool indefinite = false;

  bool is_integer(std::int64_t number) const;
};

// Every call throws Error (invalid) on input that is cut short, ill-formed or nested too deeply.
class Reader {
 public:
  explicit Reader(ByteView bytes) : rest_{bytes} {}

  bool at_end() const { return rest_.empty(); }
  Head next();

  // The next item, which must be of that kind and of definite length. `what` names it in errors.
  Head expect(Kind kind, const char* what);

  // Passes over the items inside `head`, which next() has just returned.
  void skip_inside(const Head& head, unsigned depth = 0);

 private:
  ByteView rest_;
};

Bytes integer(std::int64_t number);
Bytes null();
Bytes text(std::string_view string);
Bytes bytes(ByteView string);

// These start an item, and the caller adds what is inside.
Bytes tag(std::uint64_t number);
Bytes array(std::size_t count);
Bytes map(std::size_t count);
Bytes start_bytes(std::size_t size);

}  // namespace hbsign::formats::cbor
