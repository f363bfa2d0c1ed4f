#include "src/codec/jpeg/segments.h"

#include <endian.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/codec/metadata/iptc.h"
#include "src/codec/metadata/keep.h"
#include "src/codec/metadata/xmp.h"

/* What each kind of segment begins with, the NUL included. */
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/"
#define EXTENSION_PREFIX "http://ns.adobe.com/xmp/extension/"
#define IPTC_PREFIX "Photoshop 3.0"

/* What comes before each part of an extension. The numbers are big-endian. */
typedef struct __attribute__((packed)) PartHead {
    char prefix[sizeof(EXTENSION_PREFIX)], id[XMP_ID_SIZE];
    uint32_t whole_size, offset;
} PartHead;

/* ---- Reading ---- */

static bool begins(const struct jpeg_marker_struct *segment, const char *prefix)
{
    return segment->data_length > strlen(prefix) &&
           !memcmp(segment->data, prefix, strlen(prefix) + 1);
}

static imgpipe_status append_content(Buffer *to, const struct jpeg_marker_struct *segment,
                                     size_t head_size)
{
    return buffer_append(to, segment->data + head_size, segment->data_length - head_size);
}

static const PartHead *part_of(const struct jpeg_marker_struct *segment, const uint8_t *id)
{
    const PartHead *head = (const PartHead *)segment->data;
    return segment->data_length > sizeof(*head) && begins(segment, EXTENSION_PREFIX) &&
                   !memcmp(head->id, id, XMP_ID_SIZE)
               ? head
               : NULL;
}

/* The parts come in any order. Where one is missing, zeros stay, which no XML has. */
static imgpipe_status read_extension(const struct jpeg_marker_struct *list, const uint8_t *id,
                                     Buffer *extension)
{
    size_t size = 0;
    for (const struct jpeg_marker_struct *each = list; each; each = each->next)
        size += part_of(each, id) ? each->data_length - sizeof(PartHead) : 0;
    if (!size)
        return IMGPIPE_OK;
    TRY(buffer_reset(extension, size));
    memset(extension->data, 0, size);
    for (const struct jpeg_marker_struct *each = list; each; each = each->next) {
        const PartHead *head = part_of(each, id);
        if (!head)
            continue;
        const size_t offset = be32toh(head->offset), part = each->data_length - sizeof(*head);
        if (offset + part > size)
            return keep_mark_damaged(extension);
        memcpy(extension->data + offset, head + 1, part);
    }
    return IMGPIPE_OK;
}

imgpipe_status jpeg_read_segments(const struct jpeg_marker_struct *list, Metadata *metadata)
{
    for (const struct jpeg_marker_struct *each = list; each; each = each->next)
        if (each->marker == JPEG_MARKER_XMP && begins(each, XMP_PREFIX) && !metadata->xmp.size)
            TRY(append_content(&metadata->xmp, each, sizeof(XMP_PREFIX)));
        else if (each->marker == JPEG_MARKER_IPTC && begins(each, IPTC_PREFIX))
            TRY(append_content(&metadata->iptc, each, sizeof(IPTC_PREFIX)));
    iptc_unwrap(&metadata->iptc);
    const uint8_t *id = xmp_extension_id(&metadata->xmp);
    return id ? read_extension(list, id, &metadata->extended_xmp) : IMGPIPE_OK;
}

/* ---- Writing ---- */

/* Takes as much of the content from `at` on as fits one segment, and returns how much that was. */
static size_t write_segment(j_compress_ptr info, int marker, const void *head, size_t head_size,
                            const Buffer *content, size_t at)
{
    const size_t size = size_min(content->size - at, JPEG_SEGMENT_CAPACITY - head_size);
    jpeg_write_m_header(info, marker, (unsigned)(head_size + size));
    for (size_t i = 0; i < head_size; i++)
        jpeg_write_m_byte(info, ((const uint8_t *)head)[i]);
    for (size_t i = 0; i < size; i++)
        jpeg_write_m_byte(info, content->data[at + i]);
    return size;
}

static void write_xmp(j_compress_ptr info, const Buffer *packet, const Buffer *extension)
{
    write_segment(info, JPEG_MARKER_XMP, XMP_PREFIX, sizeof(XMP_PREFIX), packet, 0);
    for (size_t at = 0; at < extension->size;) {
        PartHead head = {EXTENSION_PREFIX, .whole_size = htobe32((uint32_t)extension->size),
                         .offset = htobe32((uint32_t)at)};
        memcpy(head.id, xmp_extension_id(packet), XMP_ID_SIZE);
        at += write_segment(info, JPEG_MARKER_XMP, &head, sizeof(head), extension, at);
    }
}

void jpeg_write_segments(j_compress_ptr info, const Metadata *metadata)
{
    if (metadata->exif.size)
        write_segment(info, JPEG_MARKER_EXIF, JPEG_EXIF_PREFIX, sizeof(JPEG_EXIF_PREFIX),
                      &metadata->exif, 0);
    if (metadata->xmp.size)
        write_xmp(info, &metadata->xmp, &metadata->extended_xmp);
    for (size_t at = 0; at < metadata->iptc.size;)
        at += write_segment(info, JPEG_MARKER_IPTC, IPTC_PREFIX, sizeof(IPTC_PREFIX),
                            &metadata->iptc, at);
}
