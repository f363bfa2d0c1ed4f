#include "src/cli/text.h"

#include <limits.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Takes one character of UTF-8, which main has made the locale's encoding, or one byte as WEOF. */
static size_t next_character(const char *bytes, wint_t *character)
{
    wchar_t wide;
    const size_t size = mbrtowc(&wide, bytes, strnlen(bytes, MB_LEN_MAX), &(mbstate_t){0});
    const bool valid = size <= MB_LEN_MAX && wide <= 0x10ffff;
    *character = valid ? (wint_t)wide : WEOF;
    return valid ? size : 1;
}

/* Unicode's Bidi_Control. With these, "gnp.exe" can be made to read "exe.png". */
static bool steers_direction(wint_t character)
{
    return character == 0x61c || character == 0x200e || character == 0x200f ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The ASCII characters in `reserved` become XML's references. */
static void put_printable(FILE *stream, const char *bytes, const char *reserved)
{
    while (*bytes) {
        wint_t character;
        size_t size = next_character(bytes, &character);
        const bool is_escaped = !iswprint(character) || steers_direction(character);
        for (; size; size--, bytes++)
            (void)fprintf(stream,
                          is_escaped                 ? "\\x%02x"
                          : strchr(reserved, *bytes) ? "&#%d;"
                                                     : "%c",
                          (unsigned char)*bytes);
    }
}

void text_put_plain(FILE *stream, const char *bytes)
{
    put_printable(stream, bytes, "");
}

void text_put_xml(FILE *stream, const char *bytes)
{
    put_printable(stream, bytes, "<>&\"");
}

bool text_put_json(FILE *stream, const char *bytes)
{
    bool exact = true;
    (void)fputc('"', stream);
    for (size_t size; *bytes; bytes += size) {
        wint_t character;
        size = next_character(bytes, &character);
        exact &= character != WEOF;
        if (character == WEOF)
            (void)fprintf(stream, "\\\\x%02x", (unsigned char)*bytes);
        else if (character == '"' || character == '\\')
            (void)fprintf(stream, "\\%c", *bytes);
        else if (iswcntrl(character) || steers_direction(character))
            (void)fprintf(stream, "\\u%04x", character);
        else
            (void)fwrite(bytes, 1, size, stream);
    }
    (void)fputc('"', stream);
    return exact;
}
