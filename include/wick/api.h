/* wick/api.h: brackets the declarations of each public header. */
#ifndef WICK_API_H
#define WICK_API_H

#ifdef __cplusplus
#define WICK_C_BEGIN extern "C" {
#define WICK_C_END }
#else
#define WICK_C_BEGIN
#define WICK_C_END
#endif

#define WICK_API_BEGIN WICK_C_BEGIN _Pragma("GCC visibility push(default)")
#define WICK_API_END _Pragma("GCC visibility pop") WICK_C_END

#endif
