#include "src/codec/tiff/directory.h"

#include <math.h>
#include <string.h>

#include "src/codec/tiff/tiff.h"

const uint16_t TIFF_TEXT_TAGS[TIFF_TEXT_TAG_COUNT] = {
    TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,    TIFFTAG_SOFTWARE,
    TIFFTAG_DATETIME,         TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT};

/* ---- Numbers and entries ---- */

/* A TIFF file, or Exif, which is built in the same way. */
typedef struct Structure {
    const Buffer *bytes;
    bool big_endian;
    size_t word;       /* the size of an offset */
    size_t count_size; /* that of the number which begins a directory */
    size_t entry_size;
} Structure;

typedef struct Entry {
    unsigned tag, type;
    uint64_t count, at, size; /* of its values */
} Entry;

static bool holds(const Structure *in, uint64_t at, uint64_t size)
{
    return at <= in->bytes->size && size <= in->bytes->size - at;
}

/* 0 if it lies outside. */
HOST_DEVICE uint64_t get(const Structure *in, uint64_t at, size_t size)
{
    uint64_t value = 0;
    if (holds(in, at, size))
        for (size_t i = 0; i < size; i++)
            value = value << 8 | in->bytes->data[at + (in->big_endian ? i : size - 1 - i)];
    return value;
}

static void put(const Structure *in, uint64_t at, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        in->bytes->data[at + (in->big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

static Structure structure_of(const Buffer *bytes)
{
    Structure self = {bytes, bytes->size && *bytes->data == 'M', 4, 2, 12};
    if (get(&self, 2, 2) == TIFF_VERSION_BIG)
        self = (Structure){bytes, self.big_endian, 8, 8, 20};
    return self;
}

static uint64_t first_directory(const Structure *in)
{
    return get(in, in->word, in->word);
}

static uint64_t entry_offset(const Structure *in, uint64_t directory, size_t index)
{
    return directory + in->count_size + index * in->entry_size;
}

static size_t count_entries(const Structure *in, uint64_t directory)
{
    return directory ? size_min(get(in, directory, in->count_size), UINT16_MAX) : 0;
}

/* Where the offset of the next directory lies. */
static uint64_t link_of(const Structure *in, uint64_t directory)
{
    return entry_offset(in, directory, count_entries(in, directory));
}

static Entry entry_at(const Structure *in, uint64_t directory, size_t index)
{
    const uint64_t at = entry_offset(in, directory, index), field = at + 4 + in->word;
    Entry entry = {get(in, at, 2), get(in, at + 2, 2), get(in, at + 4, in->word), field, 0};
    entry.size = size_min(entry.count, UINT64_MAX / 8) * TIFFDataWidth(entry.type);
    if (entry.size > in->word)
        entry.at = get(in, field, in->word);
    return entry;
}

/* All 0 if there is none, or its values lie outside. */
static Entry find_entry(const Structure *in, uint64_t directory, unsigned tag)
{
    for (size_t i = 0, count = count_entries(in, directory); i < count; i++)
        if (get(in, entry_offset(in, directory, i), 2) == tag) {
            const Entry entry = entry_at(in, directory, i);
            return holds(in, entry.at, entry.size) ? entry : (Entry){0};
        }
    return (Entry){0};
}

static uint64_t number_of(const Structure *in, Entry entry)
{
    return entry.count == 1 ? get(in, entry.at, entry.size) : 0;
}

bool tiff_has_tag(const Buffer *file, uint64_t directory, unsigned tag)
{
    const Structure in = structure_of(file);
    return find_entry(&in, directory, tag).count;
}

/* ---- The work that a file asks for ---- */

/* In bytes, or what takes about as long. Doubles hold any product of a file's numbers. */
typedef struct Work {
    double tags;         /* reading the directories and their values */
    double excess;       /* reading and decoding blocks, beyond four times each page's pixels */
    double data;         /* the blocks as stored, counted as often as they are used */
    double pixels, most; /* of all pages, and of the largest */
} Work;

static uint64_t value_at(const Structure *in, Entry entry, uint64_t index)
{
    const size_t width = TIFFDataWidth(entry.type);
    return index < entry.count ? get(in, entry.at + index * width, width) : 0;
}

static double first_value(const Structure *in, uint64_t directory, unsigned tag, double otherwise)
{
    const uint64_t value = value_at(in, find_entry(in, directory, tag), 0);
    return value ? (double)value : otherwise;
}

/* libtiff takes a tile's tag and a strip's for the same. */
static Entry either_entry(const Structure *in, uint64_t directory, unsigned tag, unsigned other)
{
    const Entry entry = find_entry(in, directory, tag);
    return entry.size ? entry : find_entry(in, directory, other);
}

static double weigh_tags(const Structure *in, uint64_t directory)
{
    enum { PER_PAIR = 16 }; /* libtiff sorts its table of tags anew for each that it doesn't know */
    const size_t count = count_entries(in, directory);
    double work = (double)(PER_PAIR * count * count);
    for (size_t i = 0; i < count; i++) {
        const Entry entry = entry_at(in, directory, i);
        work += holds(in, entry.at, entry.size) ? (double)entry.size : 0;
    }
    return work;
}

static void weigh_page(const Structure *in, uint64_t at, Work *work)
{
    enum { PER_BLOCK = 256, MOST_SAMPLES_READ = 5 };
    const Entry offsets = either_entry(in, at, TIFFTAG_TILEOFFSETS, TIFFTAG_STRIPOFFSETS);
    const Entry sizes = either_entry(in, at, TIFFTAG_TILEBYTECOUNTS, TIFFTAG_STRIPBYTECOUNTS);
    const uint64_t blocks = sizes.size ? sizes.count : 0;
    uint64_t data = 0;
    for (uint64_t i = 0; i < blocks; i++)
        if (holds(in, value_at(in, offsets, i), value_at(in, sizes, i)))
            data += value_at(in, sizes, i);

    const double width = first_value(in, at, TIFFTAG_IMAGEWIDTH, 1);
    const double height = first_value(in, at, TIFFTAG_IMAGELENGTH, 1);
    const double samples = first_value(in, at, TIFFTAG_SAMPLESPERPIXEL, 1);
    const double sample_size = first_value(in, at, TIFFTAG_BITSPERSAMPLE, 1) / 8;
    const double across = first_value(in, at, TIFFTAG_TILEWIDTH, width);
    const double tile_rows = first_value(in, at, TIFFTAG_TILELENGTH, 0);
    const double down =
        tile_rows ? tile_rows : first_value(in, at, TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
    const double row_size = ceil(width / across) * across * samples * sample_size;
    double below = (ceil(height / down) * down - height) * row_size;
    /* Strips often claim rows that they don't have. libtiff guesses a size that is not given. */
    if (!tile_rows && first_value(in, at, TIFFTAG_COMPRESSION, 1) == COMPRESSION_NONE)
        below = 0;
    else if (!tile_rows)
        below = fmin(fmin(below, TIFF_OVERHANG),
                     TIFF_DEFLATE_RATIO * (double)(data ? data : in->bytes->size));
    const double pixels = width * height * fmin(samples, MOST_SAMPLES_READ) * ceil(sample_size);

    work->tags += weigh_tags(in, at) + PER_BLOCK * (double)blocks;
    work->excess += fmax(0, (double)data + height * row_size + below - 4 * pixels);
    work->data += (double)data;
    work->pixels += pixels;
    work->most = fmax(work->most, pixels);
}

/* Pages may be as large as compression can make them, unless they reuse each other's data. */
static imgpipe_status check_work(const Structure *in, const Work *work)
{
    enum { FOR_ANY_FILE = 256 << 20, PER_BYTE = 2048 };
    const double size = (double)in->bytes->size;
    const double repeated = work->data > 2 * size ? work->pixels - work->most : 0;
    return work->tags + work->excess + repeated > FOR_ANY_FILE + PER_BYTE * size
               ? tiff_refuse(IMGPIPE_ERROR_LIMIT, "its tiles, strips or tags are out of proportion "
                                                  "to its size and pixels, past the limit on work")
               : IMGPIPE_OK;
}

/* ---- Pages ---- */

/* Entries are sorted, and these two tags are the lowest. */
static bool is_page(const Structure *in, uint64_t directory)
{
    const unsigned tag = get(in, entry_offset(in, directory, 0), 2);
    if (tag != TIFFTAG_SUBFILETYPE && tag != TIFFTAG_OSUBFILETYPE)
        return true;
    const uint64_t kind = number_of(in, entry_at(in, directory, 0));
    return tag == TIFFTAG_SUBFILETYPE ? !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
                                      : kind != OFILETYPE_REDUCEDIMAGE;
}

static imgpipe_status count_pages(const Structure *in, int *pages)
{
    Work work = {0};
    *pages = 0;
    /* A mark that moves up at each power of two is met again in any loop. */
    uint64_t at = first_directory(in), mark = 0;
    for (unsigned seen = 1; at; seen++) {
        const uint64_t link = link_of(in, at);
        if (!holds(in, at, link - at + in->word))
            return tiff_cut_short();
        if (at == mark)
            return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "its directories form a loop");
        if (seen > TIFF_PAGE_LIMIT)
            return tiff_refuse(IMGPIPE_ERROR_LIMIT, "it has more than the limit of %d pages",
                               TIFF_PAGE_LIMIT);
        *pages += is_page(in, at);
        if (is_page(in, at) || seen == 1) /* the first may have to stand in */
            weigh_page(in, at, &work);
        TRY(check_work(in, &work));
        mark = seen & (seen - 1) ? mark : at;
        at = get(in, link, in->word);
    }
    return IMGPIPE_OK;
}

/* In a chain that count_pages has passed. Gives 0 if there is no such page. */
static uint64_t seek_page(const Structure *in, Bookmark from, int page)
{
    if (!from.directory || from.page > page)
        from = (Bookmark){.directory = first_directory(in)};
    uint64_t at = from.directory;
    while (at && !(is_page(in, at) && from.page++ == page))
        at = get(in, link_of(in, at), in->word);
    return at;
}

imgpipe_status tiff_find_page(const Probe *probe, int page, TiffPage *found)
{
    const Buffer file = {(uint8_t *)probe->bytes, probe->size, 0};
    const Structure in = structure_of(&file);
    Bookmark *bookmark = (Bookmark *)&probe->bookmark;
    if (!holds(&in, in.word, in.word))
        return tiff_cut_short();
    int pages = bookmark->pages;
    if (!pages)
        TRY(count_pages(&in, &pages));
    *found = (TiffPage){seek_page(&in, *bookmark, page), pages, false};
    *bookmark = (Bookmark){page, pages, found->directory};
    if (!pages && !page)
        *found = (TiffPage){first_directory(&in), 1, true};
    if (!found->directory)
        return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "it has no page %d", page + 1);
    for (size_t i = 0, count = count_entries(&in, found->directory); i < count; i++) {
        const Entry entry = entry_at(&in, found->directory, i);
        if (!holds(&in, entry.at, entry.size))
            return tiff_cut_short();
    }
    return IMGPIPE_OK;
}

imgpipe_status tiff_select_page(Buffer *file, int page)
{
    TiffPage found;
    TRY(tiff_find_page(&(Probe){file->data, file->size, .type = FILE_TIFF}, page, &found));
    const Structure in = structure_of(file);
    put(&in, in.word, in.word, found.directory);
    for (size_t i = 0, count = count_entries(&in, found.directory); i < count; i++) {
        const Entry entry = entry_at(&in, found.directory, i);
        if (entry.tag == TIFFTAG_ORIENTATION && entry.count == 1)
            put(&in, entry.at, entry.size, ORIENTATION_TOPLEFT);
    }
    return IMGPIPE_OK;
}

/* ---- Adding pages ---- */

TiffChain tiff_hide_pages(Buffer *file)
{
    const Structure in = structure_of(file);
    TiffChain chain = {first_directory(&in), link_of(&in, first_directory(&in))};
    if (get(&in, chain.last_link, in.word)) {
        chain.last_link = get(&in, file->size - in.word, in.word);
        file->size -= in.word;
    }
    if (chain.first)
        put(&in, in.word, in.word, 0);
    return chain;
}

imgpipe_status tiff_join_pages(Buffer *file, TiffChain earlier)
{
    if (!earlier.first)
        return IMGPIPE_OK;
    const Structure in = structure_of(file);
    const uint64_t added = first_directory(&in);
    TRY(buffer_append(file, &(uint64_t){0}, in.word));
    put(&in, file->size - in.word, in.word, link_of(&in, added));
    put(&in, earlier.last_link, in.word, added);
    put(&in, in.word, in.word, earlier.first);
    return IMGPIPE_OK;
}

static uint64_t shift_offset(const Structure *in, uint64_t at, uint64_t shift)
{
    put(in, at, in->word, get(in, at, in->word) + shift);
    return get(in, at, in->word);
}

/* The second file goes whole behind the first, and its offsets move with it. */
imgpipe_status tiff_append_page(Buffer *file, const Buffer *page)
{
    const TiffChain earlier = tiff_hide_pages(file);
    const size_t start = round_up(file->size, 2);
    if (start + page->size > UINT32_MAX)
        return fail(IMGPIPE_ERROR_LIMIT, "can't write this TIFF: it would have 4 GiB or more");
    TRY(buffer_append(file, "", start - file->size));
    TRY(buffer_append(file, page->data, page->size));

    const Structure in = structure_of(file);
    const uint64_t directory = shift_offset(&in, start + in.word, start);
    for (size_t i = 0, count = count_entries(&in, directory); i < count; i++) {
        Entry entry = entry_at(&in, directory, i);
        if (entry.size > in.word)
            entry.at = shift_offset(&in, entry_offset(&in, directory, i + 1) - in.word, start);
        for (size_t at = 0; entry.tag == TIFFTAG_STRIPOFFSETS && at < entry.size; at += in.word)
            shift_offset(&in, entry.at + at, start);
    }

    put(&in, in.word, in.word, directory);
    return tiff_join_pages(file, earlier);
}

/* ---- Exif ---- */

typedef struct Copy {
    Structure from, to;
    Buffer *bytes; /* of `to` */
    size_t room;   /* for more values; entries that exceed it are left out */
} Copy;

/* Zeros, at an even offset. */
static imgpipe_status add_space(Buffer *bytes, size_t size, uint64_t *at)
{
    *at = round_up(bytes->size, 2);
    size += *at - bytes->size;
    TRY(buffer_reserve(bytes, size));
    memset(bytes->data + bytes->size, 0, size);
    bytes->size += size;
    return IMGPIPE_OK;
}

static imgpipe_status add_directory(Copy *copy, size_t entries, uint64_t *directory)
{
    return add_space(copy->bytes, entry_offset(&copy->to, 0, entries) + copy->to.word, directory);
}

/* Gives the offset of the new entry's last field, which holds its values or their offset. */
static uint64_t add_entry(const Structure *to, uint64_t directory, Entry entry)
{
    const size_t index = count_entries(to, directory);
    const uint64_t at = entry_offset(to, directory, index);
    put(to, directory, to->count_size, index + 1);
    put(to, at, 2, entry.tag);
    put(to, at + 2, 2, entry.type);
    put(to, at + 4, to->word, entry.count);
    return at + 4 + to->word;
}

static imgpipe_status copy_entry(Copy *copy, Entry entry, uint64_t directory)
{
    if (!entry.size || entry.size > copy->room || !holds(&copy->from, entry.at, entry.size) ||
        entry.type > TIFF_DOUBLE || entry.tag == TIFFTAG_INTEROPERABILITYIFD)
        return IMGPIPE_OK;
    copy->room -= entry.size;
    const uint64_t field = add_entry(&copy->to, directory, entry);
    uint64_t at = field;
    if (entry.size > copy->to.word) {
        TRY(add_space(copy->bytes, entry.size, &at));
        put(&copy->to, field, copy->to.word, at);
    }
    const bool is_fraction = entry.type == TIFF_RATIONAL || entry.type == TIFF_SRATIONAL;
    const size_t step = is_fraction ? 4 : (size_t)TIFFDataWidth(entry.type);
    for (size_t i = 0; i < entry.size; i += step)
        put(&copy->to, at + i, step, get(&copy->from, entry.at + i, step));
    return IMGPIPE_OK;
}

static imgpipe_status copy_subdirectory(Copy *copy, uint64_t parent, unsigned tag, uint64_t *offset)
{
    enum { MOST_ENTRIES = 200 }; /* Exif defines fewer */
    const uint64_t from = number_of(&copy->from, find_entry(&copy->from, parent, tag));
    const size_t count = size_min(count_entries(&copy->from, from), MOST_ENTRIES);
    *offset = 0;
    if (count)
        TRY(add_directory(copy, count, offset));
    for (size_t i = 0; i < count; i++)
        TRY(copy_entry(copy, entry_at(&copy->from, from, i), *offset));
    return IMGPIPE_OK;
}

imgpipe_status tiff_extract_exif(const Buffer *file, uint64_t directory, Buffer *exif)
{
    enum { ROOM_IN_A_JPEG = 60000 };
    static const uint16_t links[] = {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD};
    TRY(buffer_append(exif, "II*\0\x08\0\0\0", 8));
    Copy copy = {structure_of(file), structure_of(exif), exif, ROOM_IN_A_JPEG};
    uint64_t first, offset;
    TRY(add_directory(&copy, TIFF_TEXT_TAG_COUNT + COUNT_OF(links), &first));
    for (size_t i = 0; i < TIFF_TEXT_TAG_COUNT; i++)
        TRY(copy_entry(&copy, find_entry(&copy.from, directory, TIFF_TEXT_TAGS[i]), first));
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        TRY(copy_subdirectory(&copy, directory, links[i], &offset));
        const Entry link = {.tag = links[i], .type = TIFF_LONG, .count = 1};
        if (offset)
            put(&copy.to, add_entry(&copy.to, first, link), 4, offset);
    }
    if (!count_entries(&copy.to, first))
        exif->size = 0;
    return IMGPIPE_OK;
}

const char *tiff_exif_text(const Buffer *exif, unsigned tag)
{
    const Structure in = structure_of(exif);
    const Entry entry = find_entry(&in, first_directory(&in), tag);
    return entry.type == TIFF_ASCII && memchr(exif->data + entry.at, 0, entry.size)
               ? (const char *)exif->data + entry.at
               : NULL;
}

imgpipe_status tiff_embed_exif(Buffer *file, const Buffer *exif, unsigned tag, uint64_t *offset)
{
    Copy copy = {structure_of(exif), structure_of(file), file, exif->size};
    return copy_subdirectory(&copy, first_directory(&copy.from), tag, offset);
}
