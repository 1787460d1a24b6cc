#include "app/server/spool.hpp"

#include <algorithm>
#include <atomic>
#include <system_error>

#include "app/server/http/exchange.hpp"
#include "app/wire/limits.hpp"

namespace hbsign::app::server {
namespace {

std::atomic<std::uint64_t> all_spooled{0};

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
    const std::optional<File>& file = spool_.file_;
    if (offset > size_ || out.size() > size_ - offset ||
        (file && file->read_at(offset_ + offset, out) != out.size())) {
      throw std::out_of_range{"a read beyond the content"};
    }
    if (!file)
      std::ranges::copy(ByteView{spool_.memory_}.subspan(offset_ + offset, out.size()),
                        out.begin());
  }

 private:
  const Spool& spool_;
  std::uint64_t offset_;
  std::uint64_t size_;
};

Spool::~Spool() { all_spooled -= size_; }

void Spool::add(ByteView bytes) try {
  size_ += bytes.size();
  if ((all_spooled += bytes.size()) > limits::spooled) {
    throw HttpError{503, {Failure::retry, "the service holds too much content", "try again"}};
  }
  if (size_ <= limits::step) return append(memory_, bytes);
  if (!file_) file_.emplace(File::temporary()).write(std::exchange(memory_, {}));
  file_->write(bytes);
} catch (const std::system_error& cause) {
  throw Error{Failure::retry, "the service cannot keep the content: " + cause.code().message(),
              "its TMPDIR needs room for it"};
}

std::shared_ptr<const Source> Spool::part(std::uint64_t offset, std::uint64_t size) const {
  return std::make_shared<Part>(*this, offset, size);
}

}  // namespace hbsign::app::server
