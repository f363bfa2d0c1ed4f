#include "src/codec/metadata/xmp.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "src/base/error.h"
#include "src/codec/metadata/md5.h"
#include "src/codec/metadata/xml.h"

#define RDF_NAMESPACE "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define EXTENSION_PROPERTY "HasExtendedXMP"

/* ---- Namespaces ---- */

typedef enum Schema { SCHEMA_OTHER, SCHEMA_TIFF, SCHEMA_EXIF, SCHEMA_ATTACHED, SCHEMA_GEO } Schema;

static const struct {
    const char *start;
    Schema schema;
} schemas[] = {
    {"http://ns.adobe.com/tiff/1.0", SCHEMA_TIFF},
    {"http://ns.adobe.com/exif/1.0", SCHEMA_EXIF},
    /* These hold or describe further pictures, sound and video, which an output lacks. */
    {"http://ns.adobe.com/xap/1.0/g/img/", SCHEMA_ATTACHED},
    {"http://ns.adobe.com/hdr-gain-map/", SCHEMA_ATTACHED},
    {"http://ns.google.com/photos/1.0/image/", SCHEMA_ATTACHED},
    {"http://ns.google.com/photos/1.0/depthmap/", SCHEMA_ATTACHED},
    {"http://ns.google.com/photos/1.0/audio/", SCHEMA_ATTACHED},
    {"http://ns.google.com/photos/1.0/container/", SCHEMA_ATTACHED},
    {"http://ns.google.com/photos/dd/1.0/", SCHEMA_ATTACHED},
    {"http://www.w3.org/2003/01/geo/", SCHEMA_GEO},
    {"http://www.georss.org/", SCHEMA_GEO},
};

typedef struct Prefix {
    XmlText name;
    Schema schema;
    bool is_on_root; /* of the new packet */
} Prefix;

typedef struct Rewriter {
    const XmpFacts *facts;
    XmlReader reader;
    Prefix prefixes[XMP_NAMESPACE_LIMIT];
    size_t prefix_count;
    Buffer declarations, body; /* the attributes and the content of rdf:RDF */
    char value[32];
} Rewriter;

static XmlText local_name(XmlText name)
{
    const char *colon = memchr(name.at, ':', name.size);
    return colon ? xml_text_from(name, (size_t)(colon + 1 - name.at)) : name;
}

static Prefix *find_prefix(Rewriter *self, XmlText name)
{
    for (size_t i = 0; i < self->prefix_count; i++)
        if (xml_text_equal(self->prefixes[i].name, name))
            return &self->prefixes[i];
    return NULL;
}

static Schema schema_of(Rewriter *self, XmlText name)
{
    const size_t length = name.size - local_name(name).size;
    const Prefix *prefix = find_prefix(self, (XmlText){name.at, length ? length - 1 : 0});
    return prefix ? prefix->schema : SCHEMA_OTHER;
}

static bool is_declaration(XmlText name)
{
    return xml_text_begins(name, "xmlns:") || xml_text_equal(name, xml_text_of("xmlns"));
}

static imgpipe_status append_attribute(Buffer *to, const XmlAttribute *attribute)
{
    TRY(buffer_append(to, " ", 1));
    return buffer_append(to, attribute->whole.at, attribute->whole.size);
}

/* A prefix means what it was last declared as. Those of the elements around the body move. */
static imgpipe_status declare(Rewriter *self, XmlText attributes, bool is_around_body)
{
    for (XmlAttribute each; xml_take_attribute(&attributes, &each);) {
        if (!is_declaration(each.name))
            continue;
        const XmlText name = xml_text_from(each.name, size_min(each.name.size, strlen("xmlns:")));
        Prefix *prefix = find_prefix(self, name);
        if (!prefix && self->prefix_count == XMP_NAMESPACE_LIMIT)
            return fail(IMGPIPE_ERROR_LIMIT, "it has more than %d namespaces", XMP_NAMESPACE_LIMIT);
        if (!prefix)
            prefix = &self->prefixes[self->prefix_count++];
        *prefix = (Prefix){name, SCHEMA_OTHER, prefix->is_on_root};
        for (size_t i = 0; i < COUNT_OF(schemas); i++)
            if (xml_text_begins(each.value, schemas[i].start))
                prefix->schema = schemas[i].schema;
        if (is_around_body && !prefix->is_on_root)
            TRY(append_attribute(&self->declarations, &each));
        prefix->is_on_root |= is_around_body;
    }
    return IMGPIPE_OK;
}

/* ---- What becomes of a property ---- */

/* The list is of words that each end in a blank. Case does not count. */
static bool mentions(XmlText name, const char *list)
{
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        for (size_t at = 0; at + length <= name.size; at++)
            if ((name.at[at] | ' ') == *list && !strncasecmp(name.at + at, list, length))
                return true;
    }
    return false;
}

/* Makers of drones and phones have schemas of their own, so positions are told by their names. */
static bool is_unwanted(Rewriter *self, XmlText name, XmlText value)
{
    const Schema schema = schema_of(self, name);
    const XmlText local = local_name(name);
    value = xml_text_skip_blanks(value);
    const bool is_picture = xml_text_begins(value, "/9j/") || xml_text_begins(value, "iVBORw0KGgo");
    if (is_picture || schema == SCHEMA_ATTACHED ||
        mentions(local, "thumbnail hasextendedxmp iccprofile motionphoto microvideo "))
        return true;
    return !self->facts->keeps_gps &&
           (schema == SCHEMA_GEO ||
            mentions(local, "gps latitude longitude longtitude altitude coordinates makernote "));
}

/* NULL if the old one stays. */
static const char *new_value(Rewriter *self, XmlText name)
{
    enum { INCH = 2, PARTS = 1000 };
    const Schema schema = schema_of(self, name);
    if (schema != SCHEMA_TIFF && schema != SCHEMA_EXIF)
        return NULL;
    const XmpFacts *facts = self->facts;
    const struct {
        const char *name;
        double number;
        bool is_fraction;
    } numbers[] = {
        {"Orientation", facts->orientation, false},
        {"ImageWidth", facts->shape.width, false},
        {"ImageLength", facts->shape.height, false},
        {"ImageHeight", facts->shape.height, false},
        {"PixelXDimension", facts->shape.width, false},
        {"PixelYDimension", facts->shape.height, false},
        {"XResolution", facts->x_dpi, true},
        {"YResolution", facts->y_dpi, true},
        {"ResolutionUnit", facts->x_dpi > 0 ? INCH : 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const double number = fmin(numbers[i].number, INT32_MAX);
        if (number <= 0 || !xml_text_equal(local_name(name), xml_text_of(numbers[i].name)))
            continue;
        if (numbers[i].is_fraction)
            (void)snprintf(self->value, sizeof(self->value), "%lld/%d", llround(number * PARTS),
                           PARTS);
        else
            (void)snprintf(self->value, sizeof(self->value), "%d", (int)number);
        return self->value;
    }
    return NULL;
}

/* ---- Copying. A property is an attribute or an element. ---- */

static imgpipe_status copy_attribute(Rewriter *self, const XmlAttribute *attribute)
{
    const XmlText name = attribute->name;
    if (is_declaration(name))
        return append_attribute(&self->body, attribute);
    if (is_unwanted(self, name, attribute->value))
        return IMGPIPE_OK;
    const char *value = new_value(self, name);
    return value ? buffer_printf(&self->body, " %.*s=\"%s\"", (int)name.size, name.at, value)
                 : append_attribute(&self->body, attribute);
}

static imgpipe_status copy_start(Rewriter *self, XmlToken start)
{
    XmlReader *reader = &self->reader;
    const int length = (int)start.name.size;
    if (is_unwanted(self, start.name, reader->owes_end ? xml_text_of("") : reader->rest))
        return xml_skip_element(reader);
    TRY(buffer_printf(&self->body, "<%.*s", length, start.name.at));
    for (XmlAttribute each; xml_take_attribute(&start.text, &each);)
        TRY(copy_attribute(self, &each));
    const char *value = reader->owes_end ? "" : new_value(self, start.name);
    if (!value)
        return buffer_append(&self->body, ">", 1);
    TRY(*value ? buffer_printf(&self->body, ">%s</%.*s>", value, length, start.name.at)
               : buffer_append(&self->body, "/>", 2));
    return xml_skip_element(reader);
}

/* Up to the end of the element that has last started. */
static imgpipe_status copy_content(Rewriter *self)
{
    XmlToken token;
    for (const int depth = self->reader.depth;;) {
        TRY(xml_next(&self->reader, &token));
        if (self->reader.depth < depth)
            return IMGPIPE_OK;
        if (token.kind == XML_START) {
            TRY(declare(self, token.text, false));
            TRY(copy_start(self, token));
        } else if (token.kind == XML_END) {
            TRY(buffer_printf(&self->body, "</%.*s>", (int)token.name.size, token.name.at));
        } else {
            TRY(buffer_append(&self->body, token.text.at, token.text.size));
        }
    }
}

static imgpipe_status copy_packet(Rewriter *self, const Buffer *packet)
{
    if (packet->size > XMP_SIZE_LIMIT)
        return fail(IMGPIPE_ERROR_LIMIT, "it is larger than %d MiB", XMP_SIZE_LIMIT >> 20);
    self->reader = (XmlReader){.rest = {buffer_text(packet), packet->size}};
    for (XmlToken token;;) {
        TRY(xml_next(&self->reader, &token));
        if (token.kind == XML_DONE)
            return fail(IMGPIPE_ERROR_DAMAGED, "it is damaged, or is not RDF in UTF-8");
        if (token.kind != XML_START)
            continue;
        TRY(declare(self, token.text, true));
        if (xml_text_equal(local_name(token.name), xml_text_of("RDF")))
            return copy_content(self);
    }
}

/* ---- Packets ---- */

/* Of the body's bytes from `start` to `end`. */
static imgpipe_status write_document(const Rewriter *self, size_t start, size_t end,
                                     const char *extension_id, Buffer *to)
{
    TRY(buffer_printf(to, "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">"
                          "<rdf:RDF xmlns:rdf=\"" RDF_NAMESPACE "\""));
    TRY(buffer_append(to, self->declarations.data, self->declarations.size));
    TRY(buffer_append(to, ">", 1));
    if (extension_id)
        TRY(buffer_printf(to,
                          "<rdf:Description rdf:about=\"\" "
                          "xmlns:xmpNote=\"http://ns.adobe.com/xmp/note/\" "
                          "xmpNote:" EXTENSION_PROPERTY "=\"%s\"/>",
                          extension_id));
    if (end > start)
        TRY(buffer_append(to, self->body.data + start, end - start));
    return buffer_printf(to, "</rdf:RDF></x:xmpmeta>");
}

static imgpipe_status write_packet(const Rewriter *self, size_t end, const char *extension_id,
                                   Buffer *to)
{
    to->size = 0;
    TRY(buffer_printf(to, "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>"));
    TRY(write_document(self, 0, end, extension_id, to));
    return buffer_printf(to, "<?xpacket end=\"w\"?>");
}

static imgpipe_status write_split(const Rewriter *self, size_t split, Metadata *to)
{
    to->extended_xmp.size = 0;
    TRY(write_document(self, split, self->body.size, NULL, &to->extended_xmp));
    char id[MD5_TEXT_SIZE];
    md5_text(&to->extended_xmp, id);
    return write_packet(self, split, id, &to->xmp);
}

static imgpipe_status rewrite(Rewriter *self, const Metadata *from, size_t capacity, Metadata *to)
{
    TRY(copy_packet(self, &from->xmp));
    const size_t split = self->body.size;
    if (from->extended_xmp.size)
        TRY(copy_packet(self, &from->extended_xmp));
    TRY(write_packet(self, self->body.size, NULL, &to->xmp));
    /* Many programs read no extension, so what was in the first packet stays there if it can. */
    if (to->xmp.size > capacity)
        TRY(write_split(self, split, to));
    if (to->xmp.size > capacity)
        TRY(write_split(self, 0, to));
    return to->xmp.size > capacity ? fail(IMGPIPE_ERROR_LIMIT, "its namespaces are too long")
                                   : IMGPIPE_OK;
}

imgpipe_status xmp_rewrite(const Metadata *from, const XmpFacts *facts, size_t capacity,
                           Metadata *to)
{
    Rewriter self = {facts, .prefix_count = 2,
                     .prefixes = {{xml_text_of("x"), .is_on_root = true},
                                  {xml_text_of("rdf"), .is_on_root = true}}};
    const imgpipe_status status = rewrite(&self, from, capacity, to);
    buffer_free(&self.declarations);
    buffer_free(&self.body);
    return status;
}

const uint8_t *xmp_extension_id(const Buffer *packet)
{
    const size_t length = strlen(EXTENSION_PROPERTY);
    const uint8_t *name =
        packet->size ? memmem(packet->data, packet->size, EXTENSION_PROPERTY, length) : NULL;
    if (!name)
        return NULL;
    const uint8_t *id = name + length, *end = packet->data + packet->size;
    while (id < end && strchr("=\"'> \t\r\n", *id))
        id++;
    return end - id >= XMP_ID_SIZE ? id : NULL;
}
