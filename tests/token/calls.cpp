// A PKCS #11 module with one slot, for the tests. It protects nothing: its keys lie in plain files.
#include <algorithm>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "tests/token/keys.hpp"

namespace test_token {
namespace {

constexpr CK_SLOT_ID the_slot = 0;
constexpr unsigned long pin_tries = 10;

struct Session {
  bool writes;
  std::optional<std::vector<CK_OBJECT_HANDLE>> found = {};
  std::optional<CK_OBJECT_HANDLE> signing_key = {};
};

// What the standard keeps for each application.
struct Application {
  std::mutex mutex;
  bool initialised = false;
  bool connected = false;
  bool logged_in = false;
  CK_SESSION_HANDLE last_session = 0;
  std::map<CK_SESSION_HANDLE, Session> sessions;
};
Application& application = *new Application;  // A caller may exit with a thread still in a call.

template <typename Work>
CK_RV outcome_of(const Work& work) try {
  const std::scoped_lock lock{application.mutex};
  work();
  return CKR_OK;
} catch (const Refusal& refusal) {
  return refusal.code;
} catch (const std::exception&) {
  return CKR_GENERAL_ERROR;
}

// Once the connection is lost, only C_Finalize and C_Initialize bring it back.
template <typename Work>
CK_RV in_token(const Work& work) {
  return outcome_of([&] {
    require(application.initialised, CKR_CRYPTOKI_NOT_INITIALIZED);
    const Folder folder;
    if (folder.fault("disconnect")) application.connected = false;
    if (folder.fault("drop-sessions")) application.sessions.clear();
    if (application.sessions.empty()) application.logged_in = false;
    require(application.connected, CKR_DEVICE_REMOVED);
    work(folder);
  });
}

template <typename Work>
CK_RV in_slot(CK_SLOT_ID slot, const Work& work) {
  return slot == the_slot ? in_token(work) : CKR_SLOT_ID_INVALID;
}

template <typename Work>
CK_RV in_session(CK_SESSION_HANDLE handle, const Work& work) {
  return in_token([&](const Folder& folder) {
    require(application.sessions.contains(handle), CKR_SESSION_HANDLE_INVALID);
    work(folder, application.sessions.at(handle));
  });
}

void pad(std::span<CK_UTF8CHAR> field, const std::string& text) {
  std::ranges::fill(field, ' ');
  std::copy_n(text.begin(), std::min(text.size(), field.size()), field.begin());
}

// Section 5.2 of the standard: a null buffer asks for the length.
template <typename T>
void give(const std::vector<T>& items, T* out, CK_ULONG* room) {
  const bool fits = std::exchange(*room, items.size()) >= items.size();
  if (out == nullptr) return;
  require(fits, CKR_BUFFER_TOO_SMALL);
  std::ranges::copy(items, out);
}

Object object_of(const CK_ATTRIBUTE* attributes, CK_ULONG count) {
  Object object;
  for (const CK_ATTRIBUTE& attribute : std::span{attributes, count}) {
    const auto* const value = static_cast<const std::uint8_t*>(attribute.pValue);
    object[attribute.type].assign(value, value + attribute.ulValueLen);
  }
  return object;
}

bool is_visible(const Object& object) {
  return application.logged_in || !is_true(object, CKA_PRIVATE);
}

Object visible_object(const Folder& folder, CK_OBJECT_HANDLE handle, CK_RV otherwise) {
  Object object = folder.load(handle).value_or(Object{});
  require(!object.empty() && is_visible(object), otherwise);
  return object;
}

const Algorithm& algorithm_of(const CK_MECHANISM& mechanism, CK_MECHANISM_TYPE Algorithm::*use) {
  const auto* const found = std::ranges::find(algorithms, mechanism.mechanism, use);
  require(found != std::end(algorithms), CKR_MECHANISM_INVALID);
  require(mechanism.ulParameterLen == 0, CKR_MECHANISM_PARAM_INVALID);
  return *found;
}

CK_RV initialize(void*) {
  return outcome_of([] {
    require(!application.initialised, CKR_CRYPTOKI_ALREADY_INITIALIZED);
    const Folder folder;
    application.initialised = application.connected = true;
  });
}

CK_RV finalize(void*) {
  return outcome_of([] {
    require(std::exchange(application.initialised, false), CKR_CRYPTOKI_NOT_INITIALIZED);
    application.sessions.clear();
    application.last_session = 0;
  });
}

CK_RV get_info(CK_INFO* info) {
  return in_token([&](const Folder&) {
    *info = {};
    info->cryptokiVersion = {2, 40};  // Of the list of functions.
    pad(info->manufacturerID, "hbsign");
    pad(info->libraryDescription, "A stand-in for tests");
  });
}

CK_RV get_slot_list(CK_BBOOL with_token, CK_SLOT_ID* slots, CK_ULONG* count) {
  return in_token([&](const Folder& folder) {
    const bool listed = with_token == CK_FALSE || !folder.quirk("absent");
    give(std::vector<CK_SLOT_ID>(listed ? 1 : 0, the_slot), slots, count);
  });
}

CK_RV get_slot_info(CK_SLOT_ID slot, CK_SLOT_INFO* info) {
  return in_slot(slot, [&](const Folder&) {
    *info = {};
    pad(info->slotDescription, "A folder");
    pad(info->manufacturerID, "hbsign");
    info->flags = CKF_TOKEN_PRESENT;
  });
}

CK_RV get_token_info(CK_SLOT_ID slot, CK_TOKEN_INFO* info) {
  return in_slot(slot, [&](const Folder& folder) {
    *info = {};
    pad(info->label, "test");
    pad(info->manufacturerID, "hbsign");
    pad(info->model, "stand-in");
    pad(info->serialNumber, "1");
    pad(info->utcTime, "");
    info->ulMinPinLen = 1;
    info->ulMaxPinLen = 4096;
    info->flags = CKF_LOGIN_REQUIRED | CKF_USER_PIN_INITIALIZED | CKF_TOKEN_INITIALIZED;
    if (folder.wrong_pins() > 0) info->flags |= CKF_USER_PIN_COUNT_LOW;
    if (folder.wrong_pins() + 1 == pin_tries) info->flags |= CKF_USER_PIN_FINAL_TRY;
    if (folder.wrong_pins() >= pin_tries) info->flags |= CKF_USER_PIN_LOCKED;
  });
}

CK_RV get_mechanism_list(CK_SLOT_ID slot, CK_MECHANISM_TYPE* types, CK_ULONG* count) {
  return in_slot(slot, [&](const Folder&) {
    std::vector<CK_MECHANISM_TYPE> all;
    for (const Algorithm& one : algorithms) all.insert(all.end(), {one.generate, one.sign});
    give(all, types, count);
  });
}

CK_RV get_mechanism_info(CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO* info) {
  return in_slot(slot, [&](const Folder&) {
    const bool signs = std::ranges::count(algorithms, type, &Algorithm::sign) > 0;
    if (!signs) algorithm_of({type, nullptr, 0}, &Algorithm::generate);
    *info = {0, 0, signs ? CKF_SIGN : CKF_GENERATE_KEY_PAIR};
  });
}

CK_RV open_session(CK_SLOT_ID slot, CK_FLAGS flags, void*, CK_NOTIFY, CK_SESSION_HANDLE* handle) {
  return in_slot(slot, [&](const Folder&) {
    require((flags & CKF_SERIAL_SESSION) != 0, CKR_SESSION_PARALLEL_NOT_SUPPORTED);
    *handle = ++application.last_session;
    application.sessions[*handle] = {(flags & CKF_RW_SESSION) != 0};
  });
}

CK_RV close_session(CK_SESSION_HANDLE handle) {
  return in_session(handle, [&](const Folder&, Session&) { application.sessions.erase(handle); });
}

CK_RV close_all_sessions(CK_SLOT_ID slot) {
  return in_slot(slot, [](const Folder&) { application.sessions.clear(); });
}

CK_RV login(CK_SESSION_HANDLE handle, CK_USER_TYPE user, CK_UTF8CHAR* pin, CK_ULONG size) {
  return in_session(handle, [&](const Folder& folder, Session&) {
    require(user == CKU_USER, CKR_USER_TYPE_INVALID);
    require(!application.logged_in, CKR_USER_ALREADY_LOGGED_IN);
    require(folder.wrong_pins() < pin_tries, CKR_PIN_LOCKED);
    application.logged_in =
        std::string(pin, pin + size) == folder.quirk("pin").value_or("test-token-pin");
    folder.set_wrong_pins(application.logged_in ? 0 : folder.wrong_pins() + 1);
    require(!folder.fault("lose-login"), CKR_DEVICE_ERROR);
    require(application.logged_in, CKR_PIN_INCORRECT);
  });
}

CK_RV logout(CK_SESSION_HANDLE handle) {
  return in_session(handle, [](const Folder&, Session&) {
    require(std::exchange(application.logged_in, false), CKR_USER_NOT_LOGGED_IN);
  });
}

CK_RV create_object(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count,
                    CK_OBJECT_HANDLE* made) {
  return in_session(handle, [&](const Folder& folder, Session& session) {
    Object object = object_of(attributes, count);
    object.insert({CKA_PRIVATE, {CK_FALSE}});
    require(session.writes, CKR_SESSION_READ_ONLY);
    require(is_visible(object), CKR_USER_NOT_LOGGED_IN);
    require(has_number(object, CKA_CLASS, CKO_DATA) && is_true(object, CKA_TOKEN) &&
                !folder.quirk("no-data-objects"),
            CKR_TEMPLATE_INCONSISTENT);
    *made = folder.unused_handle();
    folder.save(*made, object);
  });
}

CK_RV destroy_object(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object) {
  return in_session(handle, [&](const Folder& folder, Session& session) {
    require(session.writes, CKR_SESSION_READ_ONLY);
    visible_object(folder, object, CKR_OBJECT_HANDLE_INVALID);
    folder.destroy(object);
  });
}

CK_RV get_attribute_value(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE of, CK_ATTRIBUTE* attributes,
                          CK_ULONG count) {
  return in_session(handle, [&](const Folder& folder, Session&) {
    Object object = visible_object(folder, of, CKR_OBJECT_HANDLE_INVALID);
    const bool is_private_key = has_number(object, CKA_CLASS, CKO_PRIVATE_KEY);
    if (is_private_key) describe_private_key(folder, of, object);
    CK_RV outcome = CKR_OK;
    for (CK_ATTRIBUTE& attribute : std::span{attributes, count}) {
      try {
        require(!is_private_key || attribute.type != CKA_VALUE, CKR_ATTRIBUTE_SENSITIVE);
        require(object.contains(attribute.type), CKR_ATTRIBUTE_TYPE_INVALID);
        give(object.at(attribute.type), static_cast<std::uint8_t*>(attribute.pValue),
             &attribute.ulValueLen);
      } catch (const Refusal& refusal) {
        attribute.ulValueLen = CK_UNAVAILABLE_INFORMATION;
        outcome = refusal.code;
      }
    }
    require(outcome == CKR_OK, outcome);
  });
}

CK_RV find_objects_init(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count) {
  return in_session(handle, [&](const Folder& folder, Session& session) {
    require(!session.found, CKR_OPERATION_ACTIVE);
    const Object wanted = object_of(attributes, count);
    std::vector<CK_OBJECT_HANDLE>& found = session.found.emplace();
    for (const CK_OBJECT_HANDLE one : folder.handles()) {
      const Object object = folder.load(one).value_or(Object{});
      if (is_visible(object) && std::ranges::includes(object, wanted)) found.push_back(one);
    }
  });
}

// One at a time, which the standard allows whatever the room.
CK_RV find_objects(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE* out, CK_ULONG room,
                   CK_ULONG* count) {
  return in_session(handle, [&](const Folder&, Session& session) {
    if (!session.found) throw Refusal{CKR_OPERATION_NOT_INITIALIZED};
    *count = room == 0 || session.found->empty() ? 0 : 1;
    if (*count == 0) return;
    *out = session.found->back();
    session.found->pop_back();
  });
}

CK_RV find_objects_final(CK_SESSION_HANDLE handle) {
  return in_session(handle, [](const Folder&, Session& session) {
    require(std::exchange(session.found, std::nullopt).has_value(), CKR_OPERATION_NOT_INITIALIZED);
  });
}

CK_RV generate_key_pair(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism,
                        CK_ATTRIBUTE* public_attributes, CK_ULONG public_count,
                        CK_ATTRIBUTE* private_attributes, CK_ULONG private_count,
                        CK_OBJECT_HANDLE* public_key, CK_OBJECT_HANDLE* private_key) {
  return in_session(handle, [&](const Folder& folder, Session& session) {
    require(session.writes, CKR_SESSION_READ_ONLY);
    require(application.logged_in, CKR_USER_NOT_LOGGED_IN);
    std::tie(*public_key, *private_key) = generate_pair(
        folder, algorithm_of(*mechanism, &Algorithm::generate),
        object_of(public_attributes, public_count), object_of(private_attributes, private_count));
    require(!folder.fault("lose-answer"), CKR_DEVICE_ERROR);
  });
}

CK_RV sign_init(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
  return in_session(handle, [&](const Folder& folder, Session& session) {
    require(!session.signing_key, CKR_OPERATION_ACTIVE);
    require(application.logged_in, CKR_USER_NOT_LOGGED_IN);
    const Object object = visible_object(folder, key, CKR_KEY_HANDLE_INVALID);
    require(has_number(object, CKA_KEY_TYPE, algorithm_of(*mechanism, &Algorithm::sign).key_type),
            CKR_KEY_TYPE_INCONSISTENT);
    require(is_true(object, CKA_SIGN), CKR_KEY_FUNCTION_NOT_PERMITTED);
    session.signing_key = key;
  });
}

Bytes sign_with_faults(const Folder& folder, CK_OBJECT_HANDLE key,
                       std::span<const std::uint8_t> message) {
  if (const auto longest = folder.quirk("longest-message"))
    require(message.size() <= std::stoul(*longest), CKR_DATA_LEN_RANGE);
  if (const auto other = folder.fault("sign-with")) key = std::stoul(*other);
  if (folder.fault("kill-before")) raise(SIGKILL);
  Bytes signature = sign(folder, key, message);
  if (folder.fault("kill-after")) raise(SIGKILL);
  if (folder.fault("lose-answer")) application.connected = false;
  require(application.connected, CKR_DEVICE_ERROR);
  if (folder.fault("wrong-signature")) signature.back() ^= 1;
  if (folder.fault("short-signature")) signature.pop_back();
  return signature;
}

// Others may use the token while this call waits: before it signs, or before it answers.
void dawdle(const char* fault) {
  std::optional<std::string> seconds;
  outcome_of([&] { seconds = Folder{}.fault(fault); });
  if (seconds) std::this_thread::sleep_for(std::chrono::duration<double>{std::stod(*seconds)});
}

CK_RV sign_once(CK_SESSION_HANDLE handle, CK_BYTE* message, CK_ULONG size, CK_BYTE* out,
                CK_ULONG* room) {
  dawdle("slow");
  const CK_RV outcome = in_session(handle, [&](const Folder& folder, Session& session) {
    if (!session.signing_key) throw Refusal{CKR_OPERATION_NOT_INITIALIZED};
    const CK_OBJECT_HANDLE key = *session.signing_key;
    if (const std::size_t needed = signature_size(folder, key); out == nullptr || *room < needed) {
      if (folder.quirk("signs-for-length")) sign(folder, key, {message, size});
      return give(Bytes(needed), out, room);
    }
    session.signing_key.reset();
    give(sign_with_faults(folder, key, {message, size}), out, room);
  });
  dawdle("slow-answer");
  return outcome;
}

// Stands for a function of any type.
struct Unsupported {
  template <typename... Arguments>
  using Function = CK_RV (*)(Arguments...);

  template <typename... Arguments>
  constexpr operator Function<Arguments...>() const {
    return [](Arguments...) -> CK_RV { return CKR_FUNCTION_NOT_SUPPORTED; };
  }
};
constexpr Unsupported no;

// In the standard's order.
// clang-format off
CK_FUNCTION_LIST functions{
    {2, 40}, initialize, finalize, get_info, C_GetFunctionList,
    get_slot_list, get_slot_info, get_token_info, get_mechanism_list, get_mechanism_info, no, no, no,
    open_session, close_session, close_all_sessions, no, no, no, login, logout,
    create_object, no, destroy_object, no, get_attribute_value, no,
    find_objects_init, find_objects, find_objects_final,
    no, no, no, no, no, no, no, no, no, no, no, no, no,  // Encrypting, decrypting and digesting.
    sign_init, sign_once, no, no, no, no,
    no, no, no, no, no, no, no, no, no, no,              // Verifying, and dual functions.
    no, generate_key_pair, no, no, no,
    no, no, no, no, no};
// clang-format on

}  // namespace
}  // namespace test_token

extern "C" [[gnu::visibility("default")]] CK_RV C_GetFunctionList(CK_FUNCTION_LIST** list) {
  *list = &test_token::functions;
  return CKR_OK;
}
