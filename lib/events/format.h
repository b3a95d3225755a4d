/* A file is a series of records, each an Event: a u64 length, its checksum, that many bytes, and their checksum. */
#pragma once

#include <event.pb-c.h>
#include <isa-l/crc.h>

#include "base/base.h"

#define FORMAT_OUR_WRITER "ffdl"
#define FORMAT_CRC_START UINT32_MAX

/* CRC-32C, a piece at a time. */
static inline uint32_t format_crc(uint32_t crc, const void *bytes, size_t count)
{
    return crc32_iscsi((unsigned char *)bytes, (int)count, crc);
}

/* A checksum is the finished CRC, rotated and offset. */
static inline uint32_t format_mask(uint32_t crc)
{
    return (~crc >> 15 | ~crc << 17) + 0xa282ead8u;
}

/* scalar.c. False if it is something other than one number, such as a text or a histogram. */
MUST_USE bool format_scalar(const Board__Scalar *scalar, double *value, bool *single);
