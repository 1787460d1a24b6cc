#include <algorithm>
#include <cstring>

#include "formats/cms/signed_data.hpp"
#include "formats/codec/armour.hpp"
#include "formats/codec/fields.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t max_attributes = 64;
constexpr std::size_t max_attributes_size = 1 << 20;
constexpr std::size_t max_parsed_content = 64 << 10;  // Each signer has it parsed anew.
constexpr std::size_t shortest_digest = 24;           // n of the smallest LMS sets.

Error forbidden(const std::string& cause) {
  return Error{Failure::invalid, cause, "ask the signer for a signature that follows RFC 5652"};
}

Error not_signed_data() { return malformed("the signature is not well-formed CMS SignedData"); }

// libcrypto builds an object for every element, so 65 MiB of tiny ones would take gigabytes.
// Streaming writers cut attached content into OCTET STRINGs of about 1,000 bytes.
void check_element_count(ByteView ber) {
  constexpr std::size_t max_pieces = 1 << 18;
  constexpr std::size_t max_others = 1 << 14;
  std::size_t pieces = 0;
  std::size_t others = 0;
  // Where each open element ends. One of indefinite length is bounded by its parent.
  std::vector<std::size_t> ends{ber.size()};
  for (std::size_t at = 0; at < ber.size();) {
    while (at == ends.back()) ends.pop_back();
    const std::optional<asn1::Header> header = asn1::read_header(ber.subspan(at, ends.back() - at));
    // A bad header, or an element that outruns its parent, could hide the elements that follow.
    if (!header || header->value_size > ends.back() - at - header->size) throw not_signed_data();
    at += header->size + (header->constructed ? 0 : header->value_size);
    if (header->constructed && !header->indefinite) ends.push_back(at + header->value_size);
    ++(header->tag == V_ASN1_OCTET_STRING ? pieces : others);
    if (pieces > max_pieces || others > max_others) {
      throw malformed("the CMS message has more than " + std::to_string(max_pieces) +
                      " octet strings or " + std::to_string(max_others) + " other ASN.1 elements");
    }
  }
}

void free_lists(STACK_OF(X509_CRL) * lists) { sk_X509_CRL_pop_free(lists, X509_CRL_free); }
void free_items(ASN1_SEQUENCE_ANY* items) { sk_ASN1_TYPE_pop_free(items, ASN1_TYPE_free); }

// Whether `size` bytes that begin with `start` could be some signer's signed attributes. What is
// too large to parse counts if it is framed as one SET.
bool could_be_attributes(ByteView start, std::uint64_t size) {
  if (start.empty() || start[0] != asn1::set_tag) return false;
  if (size > start.size()) {
    const std::optional<asn1::Header> header = asn1::read_header(start);
    return header && header->size + header->value_size == size;
  }
  const auto items = asn1::decode(start, d2i_ASN1_SET_ANY, free_items);
  return std::ranges::any_of(asn1::members<ASN1_TYPE>(items.get()), [](const ASN1_TYPE* item) {
    const Bytes der = asn1::encode(item, i2d_ASN1_TYPE);
    const auto attribute = asn1::decode(der, d2i_X509_ATTRIBUTE, X509_ATTRIBUTE_free);
    return attribute &&
           OBJ_obj2nid(X509_ATTRIBUTE_get0_object(attribute.get())) == NID_pkcs9_messageDigest;
  });
}

// Nothing signed says whether a signer used attributes, so anyone can strip them and present their
// encoding as the content. The test is made on the very bytes that are verified.
Stream refusing_stripped_attributes(Stream content) {
  return [content = std::move(content)](const Sink& sink) {
    Bytes start;
    std::uint64_t size = 0;
    content([&](ByteView piece) {
      append(start, piece.first(std::min(piece.size(), max_parsed_content - start.size())));
      size += piece.size();
      sink(piece);
    });
    if (could_be_attributes(start, size)) {
      throw Error{Failure::invalid,
                  "the content is a set of CMS signed attributes, stripped from another signature",
                  "treat the file as forged: the signer signed what those attributes describe"};
    }
  };
}

// The SET that was signed (RFC 5652, Section 5.4). libcrypto hands out only decoded attributes, and
// forgives some changes to their framing, so their encoding must also stand in the file as it is.
Bytes encode_attributes(const CMS_SignerInfo* signer, ByteView file) {
  const int count = CMS_signed_get_attr_count(signer);
  check_count("a signer", static_cast<std::size_t>(count), max_attributes, "attributes");
  Bytes attributes;
  for (int i = 0; i < count; ++i) {
    append(attributes, asn1::encode(CMS_signed_get_attr(signer, i), i2d_X509_ATTRIBUTE));
  }
  if (attributes.size() > max_attributes_size) throw malformed("signed attributes exceed 1 MiB");
  const Bytes carried = element(asn1::constructed0, {attributes});
  if (memmem(file.data(), file.size(), carried.data(), carried.size()) == nullptr) {
    throw malformed("the signed attributes are not in DER");
  }
  return asn1::set({attributes});
}

// RFC 5652, Sections 11.1 and 11.2: each of these comes once, with one value.
const void* required_value(const CMS_SignerInfo* signer, int nid, int type, const char* name) {
  constexpr int exactly_one = -3;
  if (CMS_signed_get_attr_by_NID(signer, nid, -1) < 0) {
    throw forbidden(std::string{"the CMS signed attributes lack the "} + name + " attribute");
  }
  const void* value = CMS_signed_get0_data_by_OBJ(signer, OBJ_nid2obj(nid), exactly_one, type);
  if (value == nullptr) {
    throw forbidden(std::string{"the CMS "} + name + " attribute is repeated or malformed");
  }
  return value;
}

void check_digest(const PublicKey& key, const Bytes& digest, const Stream& content) {
  const std::optional<hbs_params> params = standard_params(key);
  if (digest.size() < (params ? params->n : shortest_digest)) {
    throw forbidden("the CMS message-digest is shorter than the key's hash");
  }
  if (!text_of(digest_of(content_hash_of(key), content)).starts_with(text_of(digest))) {
    throw not_its_content("the content does not have the signed message-digest");
  }
}

SignedData parse_cms(const Source& file) {
  Bytes der = unarmour_signed(read_container(file), "the CMS file");
  check_element_count(der);
  auto cms = asn1::decode(der, d2i_CMS_ContentInfo, CMS_ContentInfo_free);
  if (!cms || OBJ_obj2nid(CMS_get0_type(cms.get())) != NID_pkcs7_signed) throw not_signed_data();
  SignedData data{std::move(der), std::move(cms)};
  const asn1::Owned<STACK_OF(X509)> enclosed{CMS_get1_certs(data.cms.get()), free_certificates};
  for (const X509* certificate : asn1::members<X509>(enclosed.get()))
    data.certificates.push_back(asn1::encode(certificate, i2d_X509));
  return data;
}

}  // namespace

// The signer's identifier and algorithms are not signed, so they are not used: the key that the
// caller trusts fixes both algorithms.
FoundSignature signature_of(CMS_SignerInfo* signer, const SignedData& data) {
  const ASN1_OBJECT* content_type = CMS_get0_eContentType(data.cms.get());
  FoundSignature found;
  found.bytes = to_bytes(asn1::view(CMS_SignerInfo_get0_signature(signer)));
  const int count = CMS_signed_get_attr_count(signer);
  if (count < 0) {
    if (OBJ_obj2nid(content_type) != NID_pkcs7_data) {
      throw forbidden("CMS content of a type other than id-data has no signed attributes");
    }
    found.message = refusing_stripped_attributes(data.content);
    found.facts = {{"signed_attributes", std::vector<std::string>{}}};
    return found;
  }

  const auto* type = static_cast<const ASN1_OBJECT*>(
      required_value(signer, NID_pkcs9_contentType, V_ASN1_OBJECT, "content-type"));
  if (OBJ_cmp(type, content_type) != 0) {
    throw forbidden("the CMS content is not of the signed content-type");
  }
  const Bytes digest = to_bytes(asn1::view(static_cast<const ASN1_OCTET_STRING*>(
      required_value(signer, NID_pkcs9_messageDigest, V_ASN1_OCTET_STRING, "message-digest"))));

  std::vector<std::string> names;
  found.message = stream_of(encode_attributes(signer, data.file));
  for (int i = 0; i < count; ++i) {
    const ASN1_OBJECT* oid = X509_ATTRIBUTE_get0_object(CMS_signed_get_attr(signer, i));
    names.push_back(asn1::dotted(oid) == random_nonce_oid ? "randomNonce" : asn1::name_of(oid));
  }
  found.facts = {{"content_type", asn1::dotted(type)},
                 {"message_digest", to_hex(digest)},
                 {"signed_attributes", names}};
  found.check_content = [digest, content = data.content](const PublicKey& key) {
    check_digest(key, digest, content);
  };
  return found;
}

SignedData read_signed_data(const Source& file, const ContentFile& content) {
  SignedData data = parse_cms(file);
  data.signers = asn1::members<CMS_SignerInfo>(CMS_get0_SignerInfos(data.cms.get()));
  if (data.signers.empty()) throw malformed("the CMS message has no signer");
  check_count("the CMS message", data.signers.size(), max_signers, "signers");
  data.content = [content](const Sink& sink) { open_detached(content).stream(sink); };
  if (const ASN1_OCTET_STRING* inside = *CMS_get0_content(data.cms.get())) {
    data.content = data.attached = stream_of(to_bytes(asn1::view(inside)));
  }
  return data;
}

Container open_cms(const Source& file, Scheme, const ContentFile& content) {
  const SignedData data = read_signed_data(file, content);
  Container container;
  container.attached = data.attached;
  if (const ASN1_OCTET_STRING* inside = *CMS_get0_content(data.cms.get())) {
    container.layout.emplace_back("content_size", asn1::view(inside).size());
  }
  if (!data.certificates.empty()) {
    container.layout.emplace_back("certificates", data.certificates.size());
  }
  for (CMS_SignerInfo* signer : data.signers) {
    try {
      container.signatures.push_back(signature_of(signer, data));
    } catch (const Error&) {  // One signer's faults do not spoil another's signature.
      if (container.signatures.empty() && signer == data.signers.back()) throw;
    }
  }
  container.signed_fields = {"content"};
  if (container.signatures.front().check_content)
    container.signed_fields.emplace_back("signed attributes");
  container.unsigned_fields = {"signer identifier", "algorithm identifiers", "certificates",
                               "unsigned attributes"};
  return container;
}

std::vector<Bytes> enclosed_in_cms(const Source& file) {
  SignedData data = parse_cms(file);
  const asn1::Owned<STACK_OF(X509_CRL)> lists{CMS_get1_crls(data.cms.get()), free_lists};
  for (const X509_CRL* list : asn1::members<X509_CRL>(lists.get()))
    data.certificates.push_back(asn1::encode(list, i2d_X509_CRL));
  return std::move(data.certificates);
}

bool looks_like_cms(ByteView start) {
  constexpr std::size_t longest_header = 6;
  for (const char* pem : {"-----BEGIN CMS-", "-----BEGIN PKCS7-"}) {
    if (text_of(start).starts_with(pem)) return true;
  }
  const Bytes oid = asn1::object(NID_pkcs7_signed);
  return text_of(start).starts_with('\x30') && text_of(start).find(text_of(oid)) <= longest_header;
}

}  // namespace hbsign::formats
