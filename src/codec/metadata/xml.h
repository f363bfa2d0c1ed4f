/* As much of XML as XMP uses, token by token: UTF-8, and no document type. Nothing is unescaped. */
#ifndef CODEC_METADATA_XML_H
#define CODEC_METADATA_XML_H

#include <stdbool.h>
#include <string.h>

#include "src/base/buffer.h"

enum { XML_DEPTH_LIMIT = 64 };

typedef struct XmlText {
    const char *at;
    size_t size;
} XmlText;

typedef enum XmlKind { XML_DONE, XML_START, XML_END, XML_TEXT } XmlKind;

typedef struct XmlToken {
    XmlKind kind;
    XmlText text; /* of a start, only its attributes */
    XmlText name;
} XmlToken;

typedef struct XmlAttribute {
    XmlText name, value, whole;
} XmlAttribute;

/* Zeroed at first, but for the text. */
typedef struct XmlReader {
    XmlText rest;
    int depth;
    bool owes_end;
    XmlText open[XML_DEPTH_LIMIT];
} XmlReader;

/* Each start has its end, even that of <empty/>. Comments and instructions are passed over. */
imgpipe_status xml_next(XmlReader *reader, XmlToken *token);

/* Goes on to just after the end of the element that has last started. */
imgpipe_status xml_skip_element(XmlReader *reader);

/* Takes the first attribute off a start's text. Returns false if there is none. */
bool xml_take_attribute(XmlText *text, XmlAttribute *attribute);

XmlText xml_text_skip_blanks(XmlText text);

static inline XmlText xml_text_of(const char *word)
{
    return (XmlText){word, strlen(word)};
}

static inline XmlText xml_text_from(XmlText text, size_t offset)
{
    return (XmlText){text.at + offset, text.size - offset};
}

static inline bool xml_text_equal(XmlText a, XmlText b)
{
    return a.size == b.size && !memcmp(a.at, b.at, a.size);
}

static inline bool xml_text_begins(XmlText text, const char *word)
{
    return text.size >= strlen(word) && !memcmp(text.at, word, strlen(word));
}

#endif
