/* Values that stand for many, for the harnesses and models that Eva runs. */
#ifndef PROOFS_ANY_H
#define PROOFS_ANY_H

#include <__fc_builtin.h>
#include <src/contracts.h>

#include "hbs/backend.h"

/* Eva follows one state for all the values of `any`, and a state for each value of `each`. */
uint32_t any(uint32_t low, uint32_t high);
uint32_t each(uint32_t low, uint32_t high);
size_t any_of(size_t a, size_t b);
void* or_null(const void* pointer);
#define ANY_SIZE(low, high) Frama_C_size_t_interval(low, high)
#define ANY_WORD any(0, UINT32_MAX)
#define EITHER each(0, 1)
#define FILL(object) Frama_C_make_unknown((char*)&(object), sizeof(object))

/* Any `size` bytes at the end of a fresh array. Those after them are out of bounds, and those
 * before them uninitialised, so a read on either side is an alarm. */
uint8_t* any_bytes_before(uint8_t* end, size_t size);
#define ANY_BYTES(array, size) any_bytes_before((array) + sizeof(array), size)

/* A buffer of any length, for code that must only hand it on. No byte of it can be read, and its
 * size is 0 or its own address, which Eva keeps as a symbol that no arithmetic leaves intact. */
#define OPAQUE(array) ((const uint8_t*)(array) + sizeof(array))
#define OPAQUE_SIZE(array) any_of(0, (size_t)OPAQUE(array))

/* Raises an alarm unless the bytes are all there, or are a whole opaque buffer. */
void expect_readable(const uint8_t* bytes, size_t size);
void expect(bool condition);

/* Each standard set of HBS_LMS, HBS_XMSS or HBS_XMSSMT. harnesses/params.c shows that is all. */
#define LAST_TYPE 56
#define FIRST_LMS_TYPE 5
#define LAST_LMS_TYPE 24
#define LAST_OTS_TYPE 16
#define FIRST_OTS_TYPE_FOR(type) (((type)-FIRST_LMS_TYPE) / 5 * 4 + 1)
#define MOST_VALUES (265 * 32) /* Bytes in a one-time signature. */
void each_set(hbs_scheme scheme, hbs_params* out);
hbs_scheme each_tree_scheme(void);

/* Every failure. The verifier's safety turns only on whether a status is HBS_READY. */
hbs_status any_failure(void);

/* Marks a point that the proof must reach, so that it cannot hold for want of any execution. */
#define REACHED(name) Frama_C_show_each_##name()

#endif
