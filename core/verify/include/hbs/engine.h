/* The one engine: digits, checksum, chain walk and path climb, for every scheme.
 *
 * A scheme supplies an hbs_construction. The signer and back ends use this header; a program that
 * only verifies needs hbs/verify.h alone. All hash values are `params.n` bytes at any alignment. */
#ifndef HBS_ENGINE_H
#define HBS_ENGINE_H

#include "hbs/linkage.h"
#include "hbs/params.h"
#include "hbs/status.h"

HBS_BEGIN_C

/* One Merkle tree of one key. */
typedef struct hbs_tree {
  hbs_params params;
  const uint8_t* seed; /* Public: I for LMS, SEED for XMSS. Borrowed. */
  uint32_t layer;      /* XMSS^MT's layer address, 0 at the bottom; otherwise 0. */
  uint64_t address;    /* XMSS^MT's tree address; otherwise 0. */
} hbs_tree;

/* What a hash in progress is for. At most one stream of each kind is open, and the only ones that
 * overlap are short ones inside a leaf's. */
typedef uint8_t hbs_stream_kind;
#define HBS_STREAM_MESSAGE 1 /* A message or an image, of any length. */
#define HBS_STREAM_LEAF 2    /* The chain ends of a one-time key, as they are computed. */
#define HBS_STREAM_SHORT 3   /* A chain step or a node: at most 5n bytes. */

typedef struct hbs_stream {
  hbs_hash_state state; /* A back end that takes the stream may keep what it likes here. */
#if HBS_WITH_BACKEND
  hbs_stream_kind kind;
  bool in_backend;
#endif
} hbs_stream;

/* Works on one tree at a time, for one thread. Failure is sticky, so the calls below return
 * nothing: their outputs mean something only while `status` is HBS_READY. */
typedef struct hbs_engine {
  hbs_tree tree;
  const hbs_backend* backend;
  hbs_status status;
  hbs_stream stream; /* For the message, and afterwards for the construction. */
#if HBS_WITH_XMSS
  hbs_hash_state prefix; /* See hbs_stream_resume(). */
  bool has_prefix;
#endif
} hbs_engine;

/* A digest followed by its checksum, from which hbs_digit() reads where each chain starts. */
typedef struct hbs_digits {
  uint8_t bytes[HBS_MAX_N + 2];
} hbs_digits;

/* One value on each chain of the one-time key at `leaf`. */
typedef struct hbs_ots {
  uint32_t leaf;
  const uint8_t* values;    /* `params.chains` hash values. */
  const hbs_digits* digits; /* Their positions; null if they are the chains' ends. */
} hbs_ots;

#define HBS_MAX_MESSAGE_PREFIX (4 * HBS_MAX_N)

/* All that differs between schemes below the level of parsing. Outputs may be the same buffer as
 * inputs. A new construction or hash is a new hbs_params in hbs_options.extra_sets. */
struct hbs_construction {
  /* Writes what is hashed before the message, at most HBS_MAX_MESSAGE_PREFIX bytes, and returns its
   * size. `index` is q for LMS, and counts across the whole key for XMSS^MT. LMS ignores `root`. */
  size_t (*message_prefix)(const hbs_tree* tree, uint64_t index, const uint8_t* randomizer,
                           const uint8_t* root, uint8_t* out);
  /* Moves `value` along its chain from `position` to the next. */
  void (*step)(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t position,
               uint8_t* value);
  /* Compresses the chain ends, which it gets from hbs_chain_end(), into a leaf of the tree.
   * `out` is its workspace, and must not overlap `ots->values`. */
  void (*leaf)(hbs_engine* engine, const hbs_ots* ots, uint8_t* out);
  /* Node `index`, from the left, at `height` >= 1 above the leaves. */
  void (*parent)(hbs_engine* engine, uint32_t height, uint32_t index, const uint8_t* left,
                 const uint8_t* right, uint8_t* out);
};

/* Readies `engine` with `backend`; null is as in hbs_options. */
void hbs_engine_init(hbs_engine* engine, const hbs_backend* backend);

/* Call after setting or changing `engine->tree`, before any of the calls below. */
void hbs_engine_select(hbs_engine* engine);

/* Records `failure`, unless an earlier one stands. */
void hbs_engine_fail(hbs_engine* engine, hbs_status failure);

/* Appends the checksum to the digest in the first n bytes (RFC 8554, Section 4.4; RFC 8391,
 * Algorithm 5). */
void hbs_append_checksum(const hbs_params* params, hbs_digits* digits);

/* The position on `chain` that a signature reveals. */
uint32_t hbs_digit(const hbs_params* params, const hbs_digits* digits, uint32_t chain);

/* The steps that a verifier walks, checksum chains included. */
uint32_t hbs_chain_steps(const hbs_params* params, const hbs_digits* digits);

/* Moves `value` along its chain from position `from` to position `to` >= `from`. */
void hbs_chain_walk(hbs_engine* engine, uint32_t leaf, uint32_t chain, uint32_t from, uint32_t to,
                    uint8_t* value);

/* The end of one chain of `ots`. */
void hbs_chain_end(hbs_engine* engine, const hbs_ots* ots, uint32_t chain, uint8_t* out);

/* The root that a one-time signature and its authentication path lead to. */
void hbs_root_from_signature(hbs_engine* engine, const hbs_ots* ots, const uint8_t* path,
                             uint8_t* out);

/* Hashing with the tree's hash, in the back end if it takes the stream. The digest is n bytes. */
void hbs_stream_begin(hbs_engine* engine, hbs_stream* stream, hbs_stream_kind kind);
void hbs_stream_absorb(hbs_engine* engine, hbs_stream* stream, const uint8_t* data, size_t size);
void hbs_stream_finish(hbs_engine* engine, hbs_stream* stream, uint8_t* digest);

#if HBS_WITH_WATCHDOG
/* Supplied by the program. Called for each chain, each node of a path, each read of an image, and
 * each piece of up to HBS_WATCHDOG_BYTES that is hashed or copied from a mapped source. A back end
 * that takes all the `chains` at once must call it too. */
void hbs_feed_watchdog(void);
#define HBS_WATCHDOG_BYTES 4096
#endif

#if HBS_WITH_LMS
extern const hbs_construction hbs_lms_construction;
#endif

#if HBS_WITH_XMSS
extern const hbs_construction hbs_xmss_construction;

/* Begins a short stream whose first bytes are the same throughout the tree. True: they are already
 * absorbed. False: absorb them, then call hbs_stream_remember(). A construction has one prefix. */
HBS_NODISCARD bool hbs_stream_resume(hbs_engine* engine, hbs_stream* stream);
void hbs_stream_remember(hbs_engine* engine, const hbs_stream* stream);

/* ADRS of RFC 8391, Section 2.5. */
#define HBS_ADDRESS_SIZE 32
#define HBS_ADDRESS_OTS 0   /* Then: leaf, chain, position. */
#define HBS_ADDRESS_LTREE 1 /* Then: leaf, the children's height, the parent's index. */
#define HBS_ADDRESS_TREE 2  /* Then: 0, the children's height, the parent's index. */

/* Writes the address with these words after the type, and keyAndMask 0. */
void hbs_xmss_address(const hbs_tree* tree, uint32_t type, uint32_t word4, uint32_t word5,
                      uint32_t word6, uint8_t out[HBS_ADDRESS_SIZE]);

/* The `message_prefix` of hbs_xmss_construction, for other constructions to share. */
size_t hbs_xmss_message_prefix(const hbs_tree* tree, uint64_t index, const uint8_t* randomizer,
                               const uint8_t* root, uint8_t* out);
#endif

HBS_END_C

#endif
