#include "formats/cose/cose.hpp"

#include <algorithm>

#include "formats/codec/asn1.hpp"
#include "formats/codec/cbor.hpp"

namespace hbsign::formats {
namespace {

using cbor::Head, cbor::Kind, cbor::Reader;

// RFC 9052, Sections 2, 3.1 and 7.1.
constexpr std::uint64_t tag_sign1 = 18;
constexpr std::uint64_t tag_sign = 98;
constexpr std::int64_t header_algorithm = 1;
constexpr std::int64_t header_critical = 2;
constexpr std::int64_t header_key_id = 4;
constexpr std::int64_t key_type = 1;
constexpr std::int64_t key_id_label = 2;
constexpr std::int64_t key_algorithm = 3;
constexpr std::int64_t key_operations = 4;
constexpr std::int64_t operation_verify = 2;

// RFC 8778, Section 6.
constexpr std::int64_t algorithm_hss = -46;
constexpr std::int64_t key_type_hss = 5;
constexpr std::int64_t key_bytes = -1;

constexpr std::size_t max_labels = 64;

// The Sig_structure of RFC 9052, Section 4.4, up to the payload's first byte. `signer_header` is
// given for COSE_Sign only.
Bytes sig_structure_start(ByteView body_header, std::optional<ByteView> signer_header,
                          std::size_t payload_size) {
  const ByteView no_external_data;
  return concat({cbor::array(signer_header ? 5 : 4),
                 cbor::text(signer_header ? "Signature" : "Signature1"), cbor::bytes(body_header),
                 signer_header ? cbor::bytes(*signer_header) : Bytes{},
                 cbor::bytes(no_external_data), cbor::start_bytes(payload_size)});
}

Bytes labelled(std::int64_t label, ByteView value) { return concat({cbor::integer(label), value}); }

// Reads a map whose labels must not repeat (RFC 9052, Sections 3 and 9). `visit` gets each label
// and must read its value.
void read_map(Reader& reader, const char* what, const std::function<void(const Head&)>& visit) {
  const std::uint64_t count = reader.expect(Kind::map, what).value;
  check_count(what, count, max_labels, "labels");
  std::vector<Head> labels;
  while (labels.size() < count) {
    const Head label = reader.next();
    const bool is_text = label.kind == Kind::text && !label.indefinite;
    if (label.kind != Kind::natural && label.kind != Kind::negative && !is_text) {
      throw malformed(std::string{what} + " has a label that is neither integer nor text");
    }
    const auto is_same = [&](const Head& other) {
      return other.kind == label.kind && other.value == label.value &&
             std::ranges::equal(other.string, label.string);
    };
    if (std::ranges::any_of(labels, is_same))
      throw malformed(std::string{what} + " repeats a label");
    labels.push_back(label);
    visit(label);
  }
}

struct Headers {
  ByteView protected_bytes;  // As the Sig_structure takes them.
  bool names_hss = false;
  bool has_unknown_critical = false;
};

// Nothing in the unprotected header is used: anyone can change it.
Headers read_headers(Reader& reader) {
  Headers headers{reader.expect(Kind::bytes, "the protected header").string};
  const Head unprotected = reader.next();
  if (unprotected.kind != Kind::map) throw malformed("the unprotected header is not a map");
  reader.skip_inside(unprotected);
  // RFC 9052, Section 3: an empty map may be sent, but is signed as an empty string.
  if (text_of(headers.protected_bytes) == "\xa0") headers.protected_bytes = {};
  if (headers.protected_bytes.empty()) return headers;

  Reader inside{headers.protected_bytes};
  read_map(inside, "the protected header", [&](const Head& label) {
    if (label.is_integer(header_critical)) {
      for (auto left = inside.expect(Kind::array, "the crit parameter").value; left > 0; --left) {
        const Head critical = inside.next();
        inside.skip_inside(critical);
        if (!critical.is_integer(header_algorithm)) headers.has_unknown_critical = true;
      }
      return;
    }
    const Head value = inside.next();
    inside.skip_inside(value);
    if (label.is_integer(header_algorithm)) headers.names_hss = value.is_integer(algorithm_hss);
  });
  if (!inside.at_end()) throw malformed("bytes follow the protected header's map");
  return headers;
}

struct CoseSigner {
  Headers headers;
  ByteView signature;
};

struct Parsed {
  bool is_sign1 = false;
  Headers body;
  std::optional<ByteView> payload;
  std::vector<CoseSigner> signers;
};

std::vector<CoseSigner> read_signers(Reader& reader, std::uint64_t count) {
  check_count("the COSE message", count, max_signers, "signers");
  std::vector<CoseSigner> signers;
  while (signers.size() < count) {
    if (reader.expect(Kind::array, "a signer").value != 3) {
      throw malformed("a COSE signer is not an array of three items");
    }
    const Headers headers = read_headers(reader);
    signers.push_back({headers, reader.expect(Kind::bytes, "a signature").string});
  }
  return signers;
}

Parsed parse_cose(ByteView bytes) {
  Reader reader{bytes};
  const Head first = reader.next();
  const Head array = first.kind == Kind::tag ? reader.next() : first;
  if (array.kind != Kind::array || array.value != 4) {
    throw malformed(
        "the file is not a signed COSE message, which is an array of definite length 4");
  }
  Parsed parsed;
  parsed.body = read_headers(reader);

  const Head payload = reader.next();
  if (payload.kind == Kind::bytes && !payload.indefinite) {
    parsed.payload = payload.string;
  } else if (payload.kind != Kind::null) {
    throw malformed("the COSE payload is neither null nor a byte string of definite length");
  }

  const Head last = reader.next();
  parsed.is_sign1 = last.kind == Kind::bytes;
  if (last.indefinite || (!parsed.is_sign1 && last.kind != Kind::array)) {
    throw malformed("the COSE message does not end in a signature or an array of signers");
  }
  parsed.signers = parsed.is_sign1 ? std::vector<CoseSigner>{{parsed.body, last.string}}
                                   : read_signers(reader, last.value);
  if (first.kind == Kind::tag && first.value != (parsed.is_sign1 ? tag_sign1 : tag_sign)) {
    throw malformed("the CBOR tag " + std::to_string(first.value) + " does not fit the message");
  }
  if (!reader.at_end()) throw malformed("bytes follow the COSE message");
  return parsed;
}

// RFC 8778, Section 3: a key that lists its operations must list this one.
void check_may_verify(Reader& reader, const Head& operations) {
  if (operations.kind != Kind::array) throw malformed("the COSE key's key_ops is not an array");
  bool may_verify = false;
  for (std::uint64_t i = 0; operations.indefinite || i < operations.value; ++i) {
    const Head operation = reader.next();
    if (operations.indefinite && operation.kind == Kind::stop) break;
    reader.skip_inside(operation);
    may_verify = may_verify || operation.is_integer(operation_verify);
  }
  if (!may_verify) throw malformed("the COSE key's key_ops does not allow it to verify");
}

}  // namespace

Envelope make_cose_envelope(const Source& content, const EnvelopeOptions& options) {
  const Bytes header =
      concat({cbor::map(1), labelled(header_algorithm, cbor::integer(algorithm_hss))});
  Message message;
  message.head = [&content, header](const Sink& sink) {
    sink(sig_structure_start(header, std::nullopt, content.size()));
    content.stream(sink);
  };
  const bool detached = options.given.detached;
  const Bytes key_id = asn1::key_identifier(options.key.bytes);
  const auto write = [=, &content](std::optional<Counter>, ByteView signature, const Sink& out) {
    out(concat({cbor::tag(tag_sign1), cbor::array(4), cbor::bytes(header), cbor::map(1),
                labelled(header_key_id, cbor::bytes(key_id))}));
    out(detached ? cbor::null() : cbor::start_bytes(content.size()));
    if (!detached) content.stream(out);
    out(cbor::bytes(signature));
  };
  return {message, write};
}

Container open_cose(const Source& file, Scheme, const ContentFile& content) {
  const auto bytes = std::make_shared<const Bytes>(read_container(file));
  const Parsed parsed = parse_cose(*bytes);

  Container container;
  if (parsed.payload) {
    container.attached = [bytes, payload = *parsed.payload](const Sink& sink) { sink(payload); };
    container.layout.emplace_back("content_size", parsed.payload->size());
  }
  container.signed_fields = {"protected header", "payload"};
  container.unsigned_fields = {"tag", "unprotected header"};

  std::string objection = "the COSE message has no protected header that names HSS (algorithm -46)";
  for (const CoseSigner& signer : parsed.signers) {
    if (!signer.headers.names_hss) continue;
    if (parsed.body.has_unknown_critical || signer.headers.has_unknown_critical) {
      objection =
          "the COSE message marks as critical a header parameter that hbsign does not process";
      continue;
    }
    FoundSignature& found = container.signatures.emplace_back();
    found.bytes = to_bytes(signer.signature);
    std::optional<ByteView> signer_header;
    if (!parsed.is_sign1) signer_header = signer.headers.protected_bytes;
    found.message = [bytes, content, signer_header, body_header = parsed.body.protected_bytes,
                     payload = parsed.payload](const Sink& sink) {
      if (payload) {
        sink(sig_structure_start(body_header, signer_header, payload->size()));
        sink(*payload);
        return;
      }
      const Source& detached = open_detached(content);
      sink(sig_structure_start(body_header, signer_header, detached.size()));
      detached.stream(sink);
    };
  }
  if (container.signatures.empty()) throw malformed(objection);
  return container;
}

bool looks_like_cose(ByteView start) {
  const std::string_view text = text_of(start);
  const bool untagged = text.starts_with("\x84\x44\xa1\x01\x38\x2d");  // Known by its algorithm.
  return untagged || text.starts_with("\xd2\x84") || text.starts_with("\xd8\x62\x84");
}

Bytes to_cose_key(const PublicKey& key) {
  const Bytes bytes = convert_for(key, Scheme::hss, "COSE (RFC 8778)").bytes;
  return concat({cbor::map(4), labelled(key_type, cbor::integer(key_type_hss)),
                 labelled(key_id_label, cbor::bytes(asn1::key_identifier(bytes))),
                 labelled(key_algorithm, cbor::integer(algorithm_hss)),
                 labelled(key_bytes, cbor::bytes(bytes))});
}

PublicKey read_cose_key(ByteView bytes) try {
  Reader reader{bytes};
  bool has_hss_type = false;
  std::optional<ByteView> key;
  read_map(reader, "the COSE key", [&](const Head& label) {
    const Head value = reader.next();
    if (label.is_integer(key_operations)) return check_may_verify(reader, value);
    reader.skip_inside(value);
    if (label.is_integer(key_type)) has_hss_type = value.is_integer(key_type_hss);
    if (label.is_integer(key_bytes) && value.kind == Kind::bytes) key = value.string;
    if (label.is_integer(key_algorithm) && !value.is_integer(algorithm_hss)) {
      throw malformed("the COSE key is for another algorithm than HSS (-46)");
    }
  });
  if (!reader.at_end()) throw malformed("bytes follow the COSE key");
  if (!has_hss_type || !key) throw malformed("the COSE key is not an HSS public key (type 5)");
  return {Scheme::hss, to_bytes(*key)};
} catch (const Error& error) {
  // A bad key is unusable input, and says nothing about any signature.
  throw Error{Failure::usage,
              std::string{"the file is no public key; read as CBOR, "} + error.what(),
              "give the signer's public key"};
}

bool looks_like_cose_key(ByteView start) {
  constexpr unsigned major_type_map = 5;
  return !start.empty() && start[0] >> 5 == major_type_map;
}

}  // namespace hbsign::formats
