/* An XML library would be loaded at each start, and would expand entities. */
#include "src/codec/metadata/xml.h"

#include "src/base/error.h"

#define BLANKS " \t\r\n"
#define malformed() fail(IMGPIPE_ERROR_DAMAGED, "it is not well-formed XML in UTF-8")

static XmlText take(XmlText *text, size_t size)
{
    const XmlText taken = {text->at, size};
    *text = xml_text_from(*text, size);
    return taken;
}

/* A NUL stops it too. */
static XmlText take_until(XmlText *text, const char *stops)
{
    size_t size = 0;
    while (size < text->size && !strchr(stops, text->at[size]))
        size++;
    return take(text, size);
}

static bool take_word(XmlText *text, const char *word)
{
    return xml_text_begins(*text, word) && take(text, strlen(word)).size;
}

static bool skip_past(XmlText *text, const char *word)
{
    const char *found = memmem(text->at, text->size, word, strlen(word));
    return found && take(text, (size_t)(found - text->at) + strlen(word)).size;
}

static XmlText take_name(XmlText *text)
{
    return take_until(text, BLANKS "<>/=\"'!?&");
}

XmlText xml_text_skip_blanks(XmlText text)
{
    while (text.size && *text.at && strchr(BLANKS, *text.at))
        take(&text, 1);
    return text;
}

bool xml_take_attribute(XmlText *text, XmlAttribute *attribute)
{
    XmlText rest = xml_text_skip_blanks(*text);
    attribute->name = take_name(&rest);
    rest = xml_text_skip_blanks(rest);
    if (!attribute->name.size || !take_word(&rest, "="))
        return false;
    rest = xml_text_skip_blanks(rest);
    const char *quote = xml_text_begins(rest, "'") ? "'" : "\"";
    if (!take_word(&rest, quote))
        return false;
    attribute->value = take_until(&rest, *quote == '"' ? "\"<" : "'<");
    if (!take_word(&rest, quote))
        return false;
    attribute->whole = (XmlText){attribute->name.at, (size_t)(rest.at - attribute->name.at)};
    *text = rest;
    return true;
}

static imgpipe_status read_start(XmlReader *reader, XmlToken *token)
{
    XmlText *rest = &reader->rest;
    *token = (XmlToken){XML_START, .name = take_name(rest)};
    token->text.at = rest->at;
    for (XmlAttribute attribute; xml_take_attribute(rest, &attribute);)
        token->text.size = (size_t)(rest->at - token->text.at);
    *rest = xml_text_skip_blanks(*rest);
    reader->owes_end = take_word(rest, "/");
    if (!token->name.size || !take_word(rest, ">"))
        return malformed();
    if (reader->depth == XML_DEPTH_LIMIT)
        return fail(IMGPIPE_ERROR_LIMIT, "it nests more than %d elements", XML_DEPTH_LIMIT);
    reader->open[reader->depth++] = token->name;
    return IMGPIPE_OK;
}

static imgpipe_status read_end(XmlReader *reader, XmlToken *token)
{
    if (!reader->depth)
        return malformed();
    *token = (XmlToken){XML_END, .name = reader->open[--reader->depth]};
    if (reader->owes_end) {
        reader->owes_end = false;
        return IMGPIPE_OK;
    }
    const XmlText name = take_name(&reader->rest);
    reader->rest = xml_text_skip_blanks(reader->rest);
    return xml_text_equal(name, token->name) && take_word(&reader->rest, ">") ? IMGPIPE_OK
                                                                              : malformed();
}

imgpipe_status xml_next(XmlReader *reader, XmlToken *token)
{
    XmlText *rest = &reader->rest;
    if (reader->owes_end)
        return read_end(reader, token);
    for (bool is_comment; (is_comment = take_word(rest, "<!--")) || take_word(rest, "<?");)
        if (!skip_past(rest, is_comment ? "-->" : "?>"))
            return malformed();
    *token = (XmlToken){XML_TEXT, .text = *rest};
    if (!rest->size || !*rest->at) {
        token->kind = XML_DONE;
        return reader->depth ? malformed() : IMGPIPE_OK;
    }
    if (take_word(rest, "<![CDATA[")) {
        if (!skip_past(rest, "]]>"))
            return malformed();
        token->text.size -= rest->size;
        return IMGPIPE_OK;
    }
    if (take_word(rest, "</"))
        return read_end(reader, token);
    if (take_word(rest, "<"))
        return read_start(reader, token);
    token->text = take_until(rest, "<");
    return IMGPIPE_OK;
}

imgpipe_status xml_skip_element(XmlReader *reader)
{
    XmlToken token;
    for (const int depth = reader->depth; reader->depth >= depth;)
        TRY(xml_next(reader, &token));
    return IMGPIPE_OK;
}
