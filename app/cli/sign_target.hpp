// One file of a `sign` call: its content, its envelope, and the files that its signature goes to.
#pragma once

#include "app/cli/input.hpp"
#include "app/cli/output.hpp"
#include "formats/envelope.hpp"

namespace hbsign::app {

class SignTarget {
 public:
  // Reads the content once, and throws Error for whatever is wrong with it or with the outputs.
  SignTarget(const std::string& path, const std::optional<std::string>& output, bool force,
             const formats::EnvelopeOptions& options);
  SignTarget(const SignTarget&) = delete;  // The envelope borrows the content.

  const std::string& path() const { return path_; }
  const Sha256Digest& sha256() const { return sha256_; }
  const Message& message() const { return envelope_->message(); }

  const std::vector<Output>& outputs() const { return outputs_; }  // The signature's is last.
  const std::string& signed_file() const;                          // What `verify` is given.

  // The bytes of outputs()[output]. The result borrows `signature`.
  Output::Writer writer(std::size_t output, std::optional<Counter> counter,
                        ByteView signature) const;

 private:
  std::string path_;
  InputFile content_;
  Sha256Digest sha256_;
  std::unique_ptr<formats::Envelope> envelope_;
  bool detached_;
  std::vector<Output> outputs_;
};

}  // namespace hbsign::app
