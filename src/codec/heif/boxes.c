#include "src/codec/heif/boxes.h"

#include <string.h>

#include "src/base/error.h"

enum { VERSION_SIZE = 4 }; /* with the flags, at the start of most boxes */

/* A run of boxes, or the content of one. */
typedef struct BoxRange {
    const char *type;
    uint64_t at, end;
} BoxRange;

static uint64_t number(const Probe *probe, uint64_t at, size_t width)
{
    return probe_field(probe, at, width, true);
}

/* Takes the first box off a run. If the box is cut short, only its type is set, and false comes. */
static bool take_box(const Probe *probe, BoxRange *run, BoxRange *box)
{
    enum { HEAD_SIZE = 8, LONG_HEAD_SIZE = 16 };
    *box = (BoxRange){.type = "none"};
    if (run->at + HEAD_SIZE > run->end)
        return false;
    const uint64_t stated = number(probe, run->at, 4), left = run->end - run->at;
    const uint64_t head = stated == 1 ? LONG_HEAD_SIZE : HEAD_SIZE;
    const uint64_t size = stated == 1 ? number(probe, run->at + HEAD_SIZE, 8)
                          : stated    ? stated
                                      : left;
    box->type = (const char *)probe->bytes + run->at + 4;
    if (size < head || size > left)
        return false;
    box->at = run->at + head;
    box->end = run->at += size;
    return true;
}

static bool is(const BoxRange *box, const char *type)
{
    return !memcmp(box->type, type, 4);
}

/* An empty one if there is none. */
static BoxRange find_box(const Probe *probe, BoxRange run, const char *type)
{
    for (BoxRange box; take_box(probe, &run, &box);)
        if (is(&box, type))
            return box;
    return (BoxRange){0};
}

/* Phones append data that is no box. */
imgpipe_status boxes_check_whole(const Probe *probe)
{
    BoxRange run = {.end = probe->size}, box;
    while (take_box(probe, &run, &box))
        continue;
    if (is(&box, "ftyp") || is(&box, "meta") || is(&box, "moov") || is(&box, "mdat"))
        return fail(IMGPIPE_ERROR_DAMAGED, "can't read this %s: the file is cut short",
                    filetype_traits(probe->type)->name);
    return IMGPIPE_OK;
}

/* Items by the low 16 bits of their numbers, which are all that most files use. */
typedef struct ItemSet {
    uint8_t bits[(UINT16_MAX + 1) / 8];
} ItemSet;

static void set_add(ItemSet *set, uint64_t item)
{
    set->bits[(uint16_t)item / 8] |= 1U << item % 8;
}

static bool set_has(const ItemSet *set, uint64_t item)
{
    return set->bits[(uint16_t)item / 8] >> item % 8 & 1;
}

/* A reference is from one item to a counted list of them. */
static void find_auxiliaries(const Probe *probe, BoxRange references, ItemSet *auxiliaries)
{
    const size_t width = number(probe, references.at, 1) ? 4 : 2;
    references.at += VERSION_SIZE;
    for (BoxRange box; take_box(probe, &references, &box);) {
        if (is(&box, "thmb") || is(&box, "auxl"))
            set_add(auxiliaries, number(probe, box.at, width));
        for (uint64_t at = box.at + width + 2; is(&box, "dimg") && at < box.end; at += width)
            set_add(auxiliaries, number(probe, at, width));
    }
}

static int count_pictures(const Probe *probe)
{
    enum { IS_HIDDEN = 1, PROTECTION_SIZE = 2 };
    BoxRange meta = find_box(probe, (BoxRange){.end = probe->size}, "meta");
    meta.at += VERSION_SIZE;
    ItemSet auxiliaries = {0};
    find_auxiliaries(probe, find_box(probe, meta, "iref"), &auxiliaries);
    BoxRange items = find_box(probe, meta, "iinf");
    items.at += VERSION_SIZE + (number(probe, items.at, 1) ? 4 : 2);
    int count = 0;
    for (BoxRange box; count < UINT16_MAX && take_box(probe, &items, &box);) {
        const size_t width = number(probe, box.at, 1) > 2 ? 4 : 2;
        const uint64_t id = box.at + VERSION_SIZE, type = id + width + PROTECTION_SIZE;
        if (type + 4 > box.end || number(probe, box.at, VERSION_SIZE) & IS_HIDDEN ||
            set_has(&auxiliaries, number(probe, id, width)))
            continue;
        box.type = (const char *)probe->bytes + type;
        count += is(&box, "av01") || is(&box, "hvc1") || is(&box, "grid") || is(&box, "iden") ||
                 is(&box, "iovl");
    }
    return count;
}

void boxes_warn_of_others(const Probe *probe, Remarks *remarks)
{
    const int count = count_pictures(probe);
    const bool has_frames = probe->type == FILE_HEIF && /* libavif counts them */
                            find_box(probe, (BoxRange){.end = probe->size}, "moov").end;
    if (count > 1)
        warnings_add(&remarks->warnings, "only the main one of its %d images was read", count);
    if (has_frames)
        warnings_add(&remarks->warnings, "only the still image was read, and not the sequence");
    remarks->is_partial |= count > 1 || has_frames;
}

bool boxes_have_orientation(const Probe *probe)
{
    enum { QUARTER_TURNS = 3 };
    BoxRange meta = find_box(probe, (BoxRange){.end = probe->size}, "meta");
    meta.at += VERSION_SIZE;
    BoxRange properties = find_box(probe, find_box(probe, meta, "iprp"), "ipco");
    for (BoxRange box; take_box(probe, &properties, &box);)
        if (is(&box, "imir") || (is(&box, "irot") && number(probe, box.at, 1) & QUARTER_TURNS))
            return true;
    return false;
}

/* Viewers show the curves of video, BT.709 and BT.601, as they show sRGB's. */
void boxes_take_colour(Metadata *metadata, int primaries, int transfer)
{
    enum { BT709 = 1, UNSPECIFIED = 2, BT601 = 6, SRGB = 13 };
    if (primaries <= UNSPECIFIED)
        primaries = BT709;
    if (transfer <= UNSPECIFIED || transfer == BT601)
        transfer = SRGB;
    if (metadata->profile.size || (primaries == BT709 && transfer == SRGB))
        return;
    const uint8_t as_in_png[] = {(uint8_t)primaries, (uint8_t)transfer, 0, 1};
    memcpy(metadata->colour.data[COLOUR_CICP], as_in_png, sizeof(as_in_png));
    metadata->colour.has[COLOUR_CICP] = true;
}
