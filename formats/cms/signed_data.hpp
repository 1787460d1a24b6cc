// A CMS file as libcrypto has parsed it.
#pragma once

#include <openssl/cms.h>

#include "formats/cms/cms.hpp"
#include "formats/codec/asn1.hpp"

namespace hbsign::formats {

struct SignedData {
  Bytes file;
  asn1::Owned<CMS_ContentInfo> cms;
  std::vector<CMS_SignerInfo*> signers = {};  // Never empty.
  std::vector<Bytes> certificates = {};
  Stream attached = {};
  Stream content = {};  // The attached one, or else the detached one.
};

// Both throw Error.
SignedData read_signed_data(const Source& file, const ContentFile& content);
FoundSignature signature_of(CMS_SignerInfo* signer, const SignedData& data);

}  // namespace hbsign::formats
