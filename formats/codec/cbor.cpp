#include "formats/codec/cbor.hpp"

#include <cbor.h>

#include "formats/reading.hpp"

namespace hbsign::formats::cbor {
namespace {

template <Kind kind>
constexpr auto on_number = [](void* head, auto value) {
  *static_cast<Head*>(head) = {kind, value, {}, false};
};

template <Kind kind>
constexpr auto on_string = [](void* head, cbor_data data, auto size) {
  *static_cast<Head*>(head) = {kind, size, {data, size}, false};
};

template <Kind kind, bool indefinite>
constexpr auto on_mark = [](void* head) {
  *static_cast<Head*>(head) = {kind, 0, {}, indefinite};
};

cbor_callbacks make_callbacks() {
  cbor_callbacks on = cbor_empty_callbacks;
  on.uint8 = on_number<Kind::natural>;
  on.uint16 = on_number<Kind::natural>;
  on.uint32 = on_number<Kind::natural>;
  on.uint64 = on_number<Kind::natural>;
  on.negint8 = on_number<Kind::negative>;
  on.negint16 = on_number<Kind::negative>;
  on.negint32 = on_number<Kind::negative>;
  on.negint64 = on_number<Kind::negative>;
  on.byte_string = on_string<Kind::bytes>;
  on.string = on_string<Kind::text>;
  on.array_start = on_number<Kind::array>;
  on.map_start = on_number<Kind::map>;
  on.tag = on_number<Kind::tag>;
  on.byte_string_start = on_mark<Kind::bytes, true>;
  on.string_start = on_mark<Kind::text, true>;
  on.indef_array_start = on_mark<Kind::array, true>;
  on.indef_map_start = on_mark<Kind::map, true>;
  on.indef_break = on_mark<Kind::stop, false>;
  on.null = on_mark<Kind::null, false>;
  return on;
}

// RFC 8949, Section 3.3: these values are well formed, but libcbor refuses them. 0 for any other.
std::size_t unassigned_simple_size(ByteView item) {
  if (item[0] >= 0xe0 && item[0] <= 0xf3) return 1;
  return item[0] == 0xf8 && item.size() >= 2 && item[1] >= 32 ? 2 : 0;
}

template <typename Encoder, typename Number>
Bytes encoded(Encoder encoder, Number number) {
  Bytes head(9);
  head.resize(encoder(number, head.data(), head.size()));
  return head;
}

}  // namespace

bool Head::is_integer(std::int64_t number) const {
  return number >= 0 ? kind == Kind::natural && value == static_cast<std::uint64_t>(number)
                     : kind == Kind::negative && value == static_cast<std::uint64_t>(-1 - number);
}

Head Reader::next() {
  static const cbor_callbacks callbacks = make_callbacks();
  constexpr std::uint8_t first_short_tag = 0xc0;
  constexpr std::uint8_t last_short_tag = 0xd7;

  if (rest_.empty()) throw malformed("the CBOR data is cut short");
  Head head;
  std::size_t size = 1;
  if (rest_[0] >= first_short_tag && rest_[0] <= last_short_tag) {
    // Some versions of libcbor take the tags 6 to 20 for errors, and COSE_Sign1's is 18.
    head.kind = Kind::tag;
    head.value = std::uint64_t{rest_[0]} - first_short_tag;
  } else if (const std::size_t simple = unassigned_simple_size(rest_); simple != 0) {
    size = simple;
  } else {
    const cbor_decoder_result result =
        cbor_stream_decode(rest_.data(), rest_.size(), &callbacks, &head);
    if (result.status == CBOR_DECODER_ERROR) throw malformed("the CBOR data is ill-formed");
    if (result.status != CBOR_DECODER_FINISHED) throw malformed("the CBOR data is cut short");
    size = result.read;
  }
  rest_ = rest_.subspan(size);
  return head;
}

Head Reader::expect(Kind kind, const char* what) {
  const Head head = next();
  if (head.kind != kind) throw malformed(std::string{what} + " has the wrong CBOR type");
  if (head.indefinite) throw malformed(std::string{what} + " has an indefinite length");
  return head;
}

void Reader::skip_inside(const Head& head, unsigned depth) {
  if (head.kind == Kind::stop) throw malformed("the CBOR data has a stray break code");
  const bool counted = head.kind == Kind::array || head.kind == Kind::map;
  if (!counted && !head.indefinite && head.kind != Kind::tag) return;
  if (depth == max_depth) {
    throw malformed("the CBOR data is nested deeper than the limit of " +
                    std::to_string(max_depth) + " levels");
  }
  const std::uint64_t count = counted ? head.value : 1;
  for (std::uint64_t i = 0; head.indefinite || i < count; ++i) {
    const Head item = next();
    if (head.indefinite && item.kind == Kind::stop) return;
    skip_inside(item, depth + 1);
    if (head.kind == Kind::map) skip_inside(next(), depth + 1);
  }
}

Bytes integer(std::int64_t number) {
  return number >= 0 ? encoded(cbor_encode_uint, static_cast<std::uint64_t>(number))
                     : encoded(cbor_encode_negint, static_cast<std::uint64_t>(-1 - number));
}

Bytes null() { return encoded(cbor_encode_ctrl, std::uint8_t{CBOR_CTRL_NULL}); }
Bytes tag(std::uint64_t number) { return encoded(cbor_encode_tag, number); }
Bytes array(std::size_t count) { return encoded(cbor_encode_array_start, count); }
Bytes map(std::size_t count) { return encoded(cbor_encode_map_start, count); }
Bytes start_bytes(std::size_t size) { return encoded(cbor_encode_bytestring_start, size); }
Bytes bytes(ByteView string) { return concat({start_bytes(string.size()), string}); }

Bytes text(std::string_view string) {
  return concat({encoded(cbor_encode_string_start, string.size()), bytes_of(string)});
}

}  // namespace hbsign::formats::cbor
