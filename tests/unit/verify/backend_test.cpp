#include "hbs/backend.h"

#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/lms_model.hpp"

namespace hbsign::test {
namespace {

// A back end that does each job right, with the portable code, and then lies on one chosen call.
// So a failure leaves behind the very root that would pass.
struct Scripted {
  std::size_t calls = 0;
  std::size_t odd_call = SIZE_MAX;
  hbs_status odd_answer = HBS_HASH_FAILED;
  Bytes ends;

  static hbs_status answer(void* context) {
    auto& self = *static_cast<Scripted*>(context);
    return self.calls++ == self.odd_call ? self.odd_answer : HBS_READY;
  }
};

hbs_engine portable_twin(const hbs_engine& engine) {
  hbs_engine twin;
  hbs_engine_init(&twin, nullptr);
  twin.tree = engine.tree;
  hbs_engine_select(&twin);
  return twin;
}

// The function numbered `function` of RFC 8391, Section 5.1.
void keyed_hash(const hbs_params& params, unsigned function, const std::uint8_t* key, ByteView data,
                std::uint8_t* out) {
  Bytes input;
  append_big_endian(input, function, params.prefix_size);
  append(input, {key, params.n});
  append(input, data);
  hbs_hash_state state;
  params.hash->init(&state);
  params.hash->update(&state, input.data(), input.size());
  params.hash->finish(&state, out, params.n);
}

void take_streams(hbs_backend& table) {
  table.begin = [](void* context, hbs_engine* engine, hbs_stream* stream) {
    engine->tree.params.hash->init(&stream->state);
    return Scripted::answer(context);
  };
  table.absorb = [](void* context, hbs_engine* engine, hbs_stream* stream, const std::uint8_t* data,
                    std::size_t size) {
    engine->tree.params.hash->update(&stream->state, data, size);
    return size == 0 ? HBS_MISUSED : Scripted::answer(context);
  };
  table.finish = [](void* context, hbs_engine* engine, hbs_stream* stream, std::uint8_t* digest) {
    engine->tree.params.hash->finish(&stream->state, digest, engine->tree.params.n);
    return Scripted::answer(context);
  };
}

void take_prf(hbs_backend& table) {
  table.prf = [](void* context, hbs_engine* engine, const std::uint8_t* address,
                 std::uint8_t* out) {
    keyed_hash(engine->tree.params, 3, engine->tree.seed, {address, 32}, out);
    return Scripted::answer(context);
  };
}

void take_rand_hash(hbs_backend& table) {
  table.rand_hash = [](void* context, hbs_engine* engine, const std::uint8_t* address,
                       const std::uint8_t* left, const std::uint8_t* right, std::uint8_t* out) {
    const std::size_t n = engine->tree.params.n;
    Bytes derived(3 * n);  // The key and two masks.
    for (Bytes next(address, address + 32); next[31] < 3; next[31]++) {
      keyed_hash(engine->tree.params, 3, engine->tree.seed, next, &derived[next[31] * n]);
    }
    for (std::size_t i = 0; i < n; i++) {
      derived[n + i] ^= left[i];
      derived[2 * n + i] ^= right[i];
    }
    keyed_hash(engine->tree.params, 1, derived.data(), ByteView{derived}.subspan(n), out);
    return Scripted::answer(context);
  };
}

void take_chain(hbs_backend& table) {
  table.chain = [](void* context, hbs_engine* engine, std::uint32_t leaf, std::uint32_t chain,
                   std::uint32_t from, std::uint32_t to, std::uint8_t* value) {
    hbs_engine twin = portable_twin(*engine);
    hbs_chain_walk(&twin, leaf, chain, from, to, value);
    return from >= to ? HBS_MISUSED : Scripted::answer(context);
  };
}

void take_chains(hbs_backend& table) {
  table.chains = [](void* context, hbs_engine* engine, const hbs_ots* ots,
                    const std::uint8_t** out) {
    const hbs_params& params = engine->tree.params;
    Bytes& ends = static_cast<Scripted*>(context)->ends;
    ends.resize(std::size_t{params.chains} * params.n);
    hbs_engine twin = portable_twin(*engine);
    for (std::uint32_t i = 0; i < params.chains; i++)
      hbs_chain_end(&twin, ots, i, &ends[i * params.n]);
    *out = ends.data();
    return Scripted::answer(context);
  };
}

void take_select(hbs_backend& table) {
  table.select = [](void* context, hbs_engine*) { return Scripted::answer(context); };
}

using Takers = std::initializer_list<void (*)(hbs_backend&)>;

hbs_status verify_with(const SignedMessage& input, Takers takers, Scripted& script,
                       hbs_verifier& verifier) {
  hbs_backend table{};
  table.context = &script;
  for (const auto take : takers) take(table);
  const hbs_options options{&table, nullptr, 0};
  input.init(verifier, &options);
  hbs_verify_update(&verifier, nullptr, 0);
  hbs_verify_update(&verifier, input.message.data(), input.message.size());
  return hbs_verify_check(&verifier).status;
}

void fail_calls_in_turn(const SignedMessage& good, Takers takers, std::size_t stride = 1) {
  hbs_verifier verifier;
  Scripted honest;
  REQUIRE(verify_with(good, takers, honest, verifier) == HBS_VALID);
  REQUIRE(honest.calls > 0);
  const hbs_verifier accepted = verifier;
  for (std::size_t from_end = 0; from_end < honest.calls; from_end += stride) {
    Scripted failing;
    failing.odd_call = honest.calls - 1 - from_end;
    failing.odd_answer = from_end % 2 == 0 ? 0 : HBS_VALID;  // Anything unexpected is a failure.
    verifier = accepted;
    CAPTURE(good.id, failing.odd_call);
    REQUIRE(verify_with(good, takers, failing, verifier) == HBS_HASH_FAILED);
    REQUIRE(failing.calls == failing.odd_call + 1);
  }
}

TEST_CASE("each entry of a back end can take its work over alone", "[backend]") {
  for (const SignedMessage& good : one_of_each_scheme()) {
    SignedMessage changed = good;
    changed.message.back() ^= 1;
    for (const auto take :
         {take_select, take_streams, take_prf, take_rand_hash, take_chain, take_chains}) {
      const bool applies = good.scheme >= HBS_XMSS || (take != take_prf && take != take_rand_hash);
      hbs_verifier verifier;
      Scripted script;
      CHECK(verify_with(good, {take}, script, verifier) == HBS_VALID);
      CHECK((script.calls > 0) == applies);
      CHECK(verify_with(changed, {take}, script, verifier) == HBS_INVALID);
    }
  }
}

TEST_CASE("a back end that declines everything changes nothing", "[backend]") {
  const auto decline = [](auto...) { return HBS_DECLINED; };
  const hbs_backend table{nullptr, decline, decline, decline, decline,
                          decline, decline, decline, decline};
  const hbs_options options{&table, nullptr, 0};
  for (const SignedMessage& good : one_of_each_scheme()) CHECK(good.verify(&options) == HBS_VALID);
}

TEST_CASE("after a good verification, failing any back-end call is final", "[backend]") {
  const SignedMessage hss = model_hss({{5, 2, 4}, {5, 2, 9}}, bytes_of("firmware"));
  fail_calls_in_turn(hss, {take_select, take_streams, take_chains});
  fail_calls_in_turn(model_lms({5, 1, 4}, bytes_of("firmware")), {take_chain});
  const SignedMessage& xmss = one_of_each_scheme().at(HBS_XMSS - 1);
  fail_calls_in_turn(xmss, {take_select, take_streams, take_rand_hash, take_chain});
  // These two make thousands of calls that are all alike.
  fail_calls_in_turn(xmss, {take_prf}, 53);
  fail_calls_in_turn(xmss, {take_streams}, 211);
  fail_calls_in_turn(one_of_each_scheme().at(HBS_XMSSMT - 1), {take_select, take_chains});
}

TEST_CASE("a back end cannot decline a stream that it has taken", "[backend]") {
  for (const std::size_t call : {1U, 3U}) {  // The first absorb, and the first finish.
    hbs_verifier verifier;
    Scripted script;
    script.odd_call = call;
    script.odd_answer = HBS_DECLINED;
    CHECK(verify_with(one_of_each_scheme().front(), {take_streams}, script, verifier) ==
          HBS_HASH_FAILED);
  }
}

}  // namespace
}  // namespace hbsign::test
