#include "hbs/derive.h"

#include "bytes.h"

static void absorb(hbs_engine* engine, const uint8_t* data, size_t size) {
  hbs_stream_absorb(engine, &engine->stream, data, size);
}

#if HBS_WITH_LMS

void hbs_derive_lms(hbs_engine* engine, const hbs_secret* secret, uint32_t leaf, uint16_t tag,
                    uint8_t* out) {
  uint8_t head[HBS_LMS_ID_SIZE + 8];
  memcpy(head, engine->tree.seed, HBS_LMS_ID_SIZE);
  store_be32(head + HBS_LMS_ID_SIZE, leaf);
  store_be32(head + HBS_LMS_ID_SIZE + 4, (uint32_t)tag << 16 | 0xff00);
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_SHORT);
  absorb(engine, head, sizeof head - 1);
  absorb(engine, secret->data, secret->size);
  hbs_stream_finish(engine, &engine->stream, out);
}

#endif

#if HBS_WITH_XMSS

#define FUNCTION_PRF 3        /* RFC 8391, Section 5.1. */
#define FUNCTION_PRF_KEYGEN 4 /* SP 800-208, Section 5. */

/* Begins a hash with toByte(function) || key. */
static void begin_keyed(hbs_engine* engine, uint8_t function, const uint8_t* key) {
  const hbs_params* params = &engine->tree.params;
  uint8_t prefix[HBS_MAX_N] = {0};
  prefix[params->prefix_size - 1] = function;
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_SHORT);
  absorb(engine, prefix, params->prefix_size);
  absorb(engine, key, params->n);
}

void hbs_derive_xmss_randomizer(hbs_engine* engine, const uint8_t* sk_prf, uint64_t index,
                                uint8_t* out) {
  uint8_t number[32] = {0};
  store_be32(number + 24, (uint32_t)(index >> 32));
  store_be32(number + 28, (uint32_t)index);
  begin_keyed(engine, FUNCTION_PRF, sk_prf);
  absorb(engine, number, sizeof number);
  hbs_stream_finish(engine, &engine->stream, out);
}

static bool can_be_copied(const hbs_stream* stream) {
#if HBS_WITH_BACKEND
  return !stream->in_backend;
#else
  (void)stream;
  return true;
#endif
}

/* PRF_keygen(SK_SEED, PUB_SEED || ADRS) of SP 800-208, Section 6.2, for each chain. All that
 * precedes ADRS is hashed once, unless a back end has the stream. */
static void prf_keygen(hbs_engine* engine, const uint8_t* sk_seed, uint32_t leaf, uint8_t* out) {
  const hbs_params* params = &engine->tree.params;
  hbs_stream keyed;
  for (uint32_t chain = 0; chain < params->chains; chain++, out += params->n) {
    if (chain > 0 && can_be_copied(&keyed)) {
      memcpy(&engine->stream, &keyed, sizeof keyed);
    } else {
      begin_keyed(engine, FUNCTION_PRF_KEYGEN, sk_seed);
      absorb(engine, engine->tree.seed, params->n);
      memcpy(&keyed, &engine->stream, sizeof keyed);
    }
    uint8_t address[HBS_ADDRESS_SIZE];
    hbs_xmss_address(&engine->tree, HBS_ADDRESS_OTS, leaf, chain, 0, address);
    absorb(engine, address, sizeof address);
    hbs_stream_finish(engine, &engine->stream, out);
  }
}

#endif

void hbs_derive_chain_starts(hbs_engine* engine, const hbs_secret* secret, uint32_t leaf,
                             uint8_t* out) {
  const hbs_params* params = &engine->tree.params;
#if HBS_WITH_LMS
  for (uint16_t chain = 0; params->scheme == HBS_LMS && chain < params->chains; chain++) {
    hbs_derive_lms(engine, secret, leaf, chain, out + (size_t)chain * params->n);
  }
#endif
#if HBS_WITH_XMSS
  if (params->scheme != HBS_LMS) prf_keygen(engine, secret->data, leaf, out);
#endif
}
