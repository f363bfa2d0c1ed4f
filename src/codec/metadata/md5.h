/* MD5, which names the extension of an XMP packet. It guards nothing. */
#ifndef CODEC_METADATA_MD5_H
#define CODEC_METADATA_MD5_H

#include "src/base/buffer.h"

enum { MD5_TEXT_SIZE = 33 };

/* In hexadecimal, with capitals. */
void md5_text(const Buffer *bytes, char text[MD5_TEXT_SIZE]);

#endif
