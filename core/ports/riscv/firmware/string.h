/* Declares string.c, for the research variants. */
#ifndef HBS_RISCV_STRING_H
#define HBS_RISCV_STRING_H

#include <stddef.h>

void* memcpy(void* restrict to, const void* restrict from, size_t size);
void* memset(void* to, int byte, size_t size);
int memcmp(const void* left, const void* right, size_t size);

#endif
