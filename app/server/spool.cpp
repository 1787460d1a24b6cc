#include "app/server/spool.hpp"

#include <atomic>
#include <system_error>

#include "app/server/http/exchange.hpp"
#include "app/wire/limits.hpp"

namespace hbsign::app::server {
namespace {

std::atomic<std::uint64_t> all_spooled{0};

Error no_spool(const std::system_error& cause) {
  return {Failure::retry, "the service cannot keep the content: " + cause.code().message(),
          "its TMPDIR needs room for it"};
}

}  // namespace

class Spool::Part final : public Source {
 public:
  Part(const Spool& spool, std::uint64_t offset, std::uint64_t size)
      : spool_{spool}, offset_{offset}, size_{size} {}

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    if (spool_.abandoned_()) {
      throw Error{Failure::interrupted, "the caller has left, or the service is stopping",
                  "try again"};
    }
    if (offset > size_ || out.size() > size_ - offset ||
        spool_.file_.read_at(offset_ + offset, out) != out.size()) {
      throw std::out_of_range{"a read beyond the content"};
    }
  }

 private:
  const Spool& spool_;
  std::uint64_t offset_;
  std::uint64_t size_;
};

Spool::Spool(std::function<bool()> abandoned) try : abandoned_{std::move(abandoned)} {
  file_ = File::temporary();
} catch (const std::system_error& cause) {
  throw no_spool(cause);
}

Spool::~Spool() { all_spooled -= size_; }

void Spool::add(ByteView bytes) try {
  size_ += bytes.size();
  if ((all_spooled += bytes.size()) > limits::spooled) {
    throw HttpError{503, {Failure::retry, "the service holds too much content", "try again"}};
  }
  file_.write(bytes);
} catch (const std::system_error& cause) {
  throw no_spool(cause);
}

std::shared_ptr<const Source> Spool::part(std::uint64_t offset, std::uint64_t size) const {
  return std::make_shared<Part>(*this, offset, size);
}

}  // namespace hbsign::app::server
