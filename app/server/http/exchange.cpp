#include "app/server/http/exchange.hpp"

#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "app/wire/limits.hpp"

namespace hbsign::app::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

constexpr std::chrono::milliseconds gathering_time{500};  // So that a slow batch shows progress.

// A TimedSocket as Beast's SyncStream, of which only the forms that do not throw are used.
struct BeastStream {
  TimedSocket& socket;

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& problem) {
    const asio::mutable_buffer out = *asio::buffer_sequence_begin(buffers);
    const std::size_t count =
        socket.read_some({static_cast<std::uint8_t*>(out.data()), out.size()});
    problem = count == 0 ? error_code{asio::error::connection_aborted} : error_code{};
    return count;
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& problem) {
    Bytes joined(std::min(asio::buffer_size(buffers), limits::step));
    asio::buffer_copy(asio::buffer(joined), buffers);
    const std::size_t count = joined.empty() ? 0 : socket.write_some(joined);
    problem = count == 0 && !joined.empty() ? error_code{asio::error::broken_pipe} : error_code{};
    return count;
  }

  template <typename Buffers>
  std::size_t read_some(const Buffers&);
  template <typename Buffers>
  std::size_t write_some(const Buffers&);
};

HttpError malformed_request(const std::string& fault) {
  return {400, {Failure::usage, "the request is malformed: " + fault, "send plain HTTP/1.1"}};
}

HttpError unread_request(const error_code& problem, bool timed_out) {
  if (timed_out) {
    return {408,
            {Failure::retry, "the request came too slowly", "check the network, and try again"}};
  }
  if (problem == http::error::header_limit || problem == http::error::buffer_overflow) {
    return {431,
            {Failure::usage,
             "the request's headers are larger than " + std::to_string(limits::head) + " bytes",
             "check the token"}};
  }
  if (problem == http::error::body_limit) {
    return {413,
            {Failure::usage,
             "the service takes at most " + std::to_string(limits::body >> 30) + " GiB in one call",
             "sign fewer files at once, or a manifest that holds the file's hash"}};
  }
  return malformed_request(problem.message());
}

}  // namespace

struct Exchange::State {
  explicit State(TimedSocket& socket) : stream{socket} {}

  BeastStream stream;
  boost::beast::flat_static_buffer<limits::head> buffer;
  std::unique_ptr<http::request_parser<http::buffer_body>> parser;
  bool answered = false;
  bool reusable = false;

  using Response = http::response<http::buffer_body>;
  using Serializer = http::response_serializer<http::buffer_body>;

  bool is_head() const { return parser->get().method() == http::verb::head; }

  Response response(unsigned status, const Headers& headers) {
    Response made{static_cast<http::status>(status), 11};
    for (const auto& [name, value] : headers) made.set(name, value);
    reusable = status < 400 && parser->is_done() && parser->keep_alive();
    made.keep_alive(reusable);
    return made;
  }

  bool send(Response& message, Serializer& serializer, ByteView piece, bool more) {
    message.body() = {piece.empty() ? nullptr : const_cast<std::uint8_t*>(piece.data()),
                      piece.size(), more};
    answered |= message.result() != http::status::continue_;
    stream.socket.allow(limits::step_time, limits::step);
    error_code problem;
    if (!is_head()) http::write(stream, serializer, problem);
    if (is_head() && !serializer.is_header_done()) http::write_header(stream, serializer, problem);
    return !problem || problem == http::error::need_buffer;
  }
};

Exchange::Exchange(TimedSocket& socket) : state_{std::make_unique<State>(socket)} {}

Exchange::~Exchange() = default;

bool Exchange::read_head() {
  State& state = *state_;
  state.answered = state.reusable = false;
  state.parser = std::make_unique<http::request_parser<http::buffer_body>>();
  state.parser->header_limit(limits::head);
  state.parser->body_limit(limits::body);
  state.stream.socket.allow(limits::head_time);
  error_code problem;
  const std::size_t size = http::read_header(state.stream, state.buffer, *state.parser, problem);
  if (problem && !state.parser->got_some()) return false;
  if (size > limits::head) problem = http::error::header_limit;
  if (problem) throw unread_request(problem, state.stream.socket.timed_out());

  // A proxy in front might read these another way.
  const auto& request = state.parser->get();
  if (request.count(http::field::authorization) > 1) throw malformed_request("it has two tokens");
  if (request.count(http::field::transfer_encoding) > 0 &&
      !(state.parser->chunked() && boost::beast::iequals(header("Transfer-Encoding"), "chunked"))) {
    throw malformed_request("its only transfer coding may be chunked");
  }
  return true;
}

std::string Exchange::method() const {
  return state_->is_head() ? "GET" : std::string{state_->parser->get().method_string()};
}

std::string Exchange::target() const { return std::string{state_->parser->get().target()}; }

bool Exchange::has_body() const {
  return state_->parser->chunked() || state_->parser->content_length().has_value();
}

std::string Exchange::header(const std::string& name) const {
  std::string joined;
  for (auto [line, end] = state_->parser->get().equal_range(name); line != end; ++line) {
    joined += (joined.empty() ? "" : ", ") + std::string{line->value()};
  }
  return joined;
}

void Exchange::read_body(const Sink& sink) {
  State& state = *state_;
  state.stream.socket.allow(limits::step_time, limits::step);
  if (boost::beast::iequals(header("Expect"), "100-continue")) {
    State::Response go_on{http::status::continue_, 11};
    State::Serializer serializer{go_on};
    state.send(go_on, serializer, {}, false);
  }
  const std::uint64_t size = state.parser->content_length().value_or(limits::step);
  Bytes piece(std::min<std::uint64_t>(size, limits::step));
  while (!state.parser->is_done()) {
    auto& body = state.parser->get().body() = {piece.data(), piece.size(), true};
    error_code problem;
    http::read(state.stream, state.buffer, *state.parser, problem);
    if (problem && problem != http::error::need_buffer) {
      throw unread_request(problem, state.stream.socket.timed_out());
    }
    sink(ByteView{piece}.first(piece.size() - body.size));
  }
}

void Exchange::answer(unsigned status, const Headers& headers, std::string_view body) {
  State::Response response = state_->response(status, headers);
  response.content_length(body.size());
  State::Serializer serializer{response};
  state_->reusable &= state_->send(response, serializer, bytes_of(body), false);
}

void Exchange::answer_in_pieces(const Headers& headers,
                                const std::function<void(const Sink&)>& body) {
  State::Response response = state_->response(200, headers);
  response.chunked(true);
  State::Serializer serializer{response};
  const bool reusable = std::exchange(state_->reusable, false);
  const auto send = [&](ByteView piece, bool more) {
    if (state_->send(response, serializer, piece, more)) return;
    throw Error{Failure::retry, "the client left during the answer", "try again"};
  };
  Bytes gathered;
  auto due = TimedSocket::Clock::now() + gathering_time;
  body([&](ByteView piece) {
    append(gathered, piece);
    if (gathered.empty() || (gathered.size() < limits::step && TimedSocket::Clock::now() < due))
      return;
    send(std::exchange(gathered, {}), true);
    due = TimedSocket::Clock::now() + gathering_time;
  });
  if (!answered()) return answer(200, headers, text_of(gathered));
  send(gathered, false);
  state_->reusable = reusable;
}

bool Exchange::answered() const { return state_->answered; }

bool Exchange::reusable() const { return state_->reusable; }

bool Exchange::peer_left() const { return state_->stream.socket.peer_left(); }

}  // namespace hbsign::app::server
