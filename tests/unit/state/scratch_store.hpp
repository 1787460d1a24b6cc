// A store and a witness in a temporary folder, and small requests for them.
#pragma once

#include <filesystem>

#include "state/library.hpp"

namespace hbsign::state {

class ScratchStore {
 public:
  ScratchStore() { std::filesystem::create_directory(folder_); }
  ScratchStore(const ScratchStore&) = delete;
  ~ScratchStore() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ / name; }

  Store open(const std::string& file = "store.db") const {
    return Store::open_or_create({path(file), path("witness")});
  }

  Key new_key(const std::string& parameters) const {
    return generate(open(), {"key", {}}, sign::ParameterSet::parse(parameters), {},
                    [] { return std::nullopt; });
  }

  // No handle of the store may be open.
  void copy_to(const std::string& file) const {
    for (const std::string suffix : {"", "-wal"}) {
      if (std::filesystem::exists(path("store.db" + suffix)))
        std::filesystem::copy_file(path("store.db" + suffix), path(file + suffix));
    }
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / unique_name();
};

inline std::shared_ptr<Source> content_of(const std::string& text) {
  return std::make_shared<MemorySource>(to_bytes(bytes_of(text)));
}

inline Request request_for(const std::string& id, const std::string& text) {
  return {.id = id, .items = {{"file", content_of(text)}}};
}

inline Bytes output_of(const Signed& made) {
  Bytes bytes;
  made.write([&](ByteView piece) { append(bytes, piece); });
  return bytes;
}

// Nothing if `work` throws no Error.
std::optional<Failure> failure_of(const auto& work) try {
  work();
  return std::nullopt;
} catch (const Error& error) {
  return error.failure();
}

}  // namespace hbsign::state
