/* Keeps an entry point's plain name beside the one of hbs/linkage.h, for debuggers and for bindings
 * that declare the function themselves. Those get no check of their options. */
#ifndef HBS_PLAIN_NAME_H
#define HBS_PLAIN_NAME_H

#define HBS_QUOTE(text) #text

#if defined(__GNUC__) && defined(__ELF__) && !defined(__FRAMAC__)
#define HBS_PLAIN_NAME(function)                                  \
  extern __typeof__(function) function##_plain __asm__(#function) \
      __attribute__((alias(HBS_QUOTE(function))))
#else
#define HBS_PLAIN_NAME(function) struct function##_plain /* Declares nothing of use. */
#endif

#endif
