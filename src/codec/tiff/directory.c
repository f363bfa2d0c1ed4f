#include "src/codec/tiff/directory.h"

#include <math.h>

#include "src/codec/ifd.h"
#include "src/codec/tiff/tiff.h"

bool tiff_has_tag(const Buffer *file, uint64_t directory, unsigned tag)
{
    const IfdFile in = ifd_file(file);
    return ifd_find(&in, directory, tag).count;
}

/* ---- What a file costs to read ---- */

/* In bytes, or what takes about as long. Doubles hold any product of a file's numbers. */
typedef struct Cost {
    double tags;         /* reading the directories and their values */
    double excess;       /* reading and decoding blocks, beyond four times each page's pixels */
    double data;         /* the blocks as stored, counted as often as they are used */
    double pixels, most; /* of all pages, and of the largest */
} Cost;

static uint64_t value_at(const IfdFile *in, IfdEntry entry, uint64_t index)
{
    const size_t width = TIFFDataWidth(entry.type);
    return index < entry.count ? ifd_get(in, entry.at + index * width, width) : 0;
}

static double first_value(const IfdFile *in, uint64_t directory, unsigned tag, double otherwise)
{
    const uint64_t value = value_at(in, ifd_find(in, directory, tag), 0);
    return value ? (double)value : otherwise;
}

/* libtiff takes a tile's tag and a strip's for the same. */
static IfdEntry either_entry(const IfdFile *in, uint64_t directory, unsigned tag, unsigned other)
{
    const IfdEntry entry = ifd_find(in, directory, tag);
    return entry.size ? entry : ifd_find(in, directory, other);
}

static double weigh_tags(const IfdFile *in, uint64_t directory)
{
    enum { PER_PAIR = 16 }; /* libtiff sorts its table of tags anew for each that it doesn't know */
    const size_t count = ifd_count(in, directory);
    double cost = (double)(PER_PAIR * count * count);
    for (size_t i = 0; i < count; i++) {
        const IfdEntry entry = ifd_entry(in, directory, i);
        cost += ifd_holds(in, entry.at, entry.size) ? (double)entry.size : 0;
    }
    return cost;
}

static void weigh_page(const IfdFile *in, uint64_t at, Cost *cost)
{
    enum { PER_BLOCK = 256, MOST_SAMPLES_READ = 5 };
    const IfdEntry offsets = either_entry(in, at, TIFFTAG_TILEOFFSETS, TIFFTAG_STRIPOFFSETS);
    const IfdEntry sizes = either_entry(in, at, TIFFTAG_TILEBYTECOUNTS, TIFFTAG_STRIPBYTECOUNTS);
    const uint64_t blocks = sizes.size ? sizes.count : 0;
    uint64_t data = 0;
    for (uint64_t i = 0; i < blocks; i++)
        if (ifd_holds(in, value_at(in, offsets, i), value_at(in, sizes, i)))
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

    cost->tags += weigh_tags(in, at) + PER_BLOCK * (double)blocks;
    cost->excess += fmax(0, (double)data + height * row_size + below - 4 * pixels);
    cost->data += (double)data;
    cost->pixels += pixels;
    cost->most = fmax(cost->most, pixels);
}

/* Pages may be as large as compression can make them, unless they reuse each other's data. */
static imgpipe_status check_cost(const IfdFile *in, const Cost *cost)
{
    enum { FOR_ANY_FILE = 256 << 20, PER_BYTE = 2048 };
    const double size = (double)in->bytes->size;
    const double repeated = cost->data > 2 * size ? cost->pixels - cost->most : 0;
    return cost->tags + cost->excess + repeated > FOR_ANY_FILE + PER_BYTE * size
               ? tiff_refuse(IMGPIPE_ERROR_LIMIT, "its tiles, strips or tags are out of proportion "
                                                  "to its size and pixels, past the limit on work")
               : IMGPIPE_OK;
}

/* ---- Pages ---- */

/* Entries are sorted, and these two tags are the lowest. */
static bool is_page(const IfdFile *in, uint64_t directory)
{
    const unsigned tag = ifd_get(in, ifd_entry_offset(in, directory, 0), 2);
    if (tag != TIFFTAG_SUBFILETYPE && tag != TIFFTAG_OSUBFILETYPE)
        return true;
    const uint64_t kind = ifd_number(in, ifd_entry(in, directory, 0));
    return tag == TIFFTAG_SUBFILETYPE ? !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
                                      : kind != OFILETYPE_REDUCEDIMAGE;
}

static imgpipe_status count_pages(const IfdFile *in, int *pages)
{
    Cost cost = {0};
    *pages = 0;
    /* A mark that moves up at each power of two is met again in any loop. */
    uint64_t at = ifd_first(in), mark = 0;
    for (unsigned seen = 1; at; seen++) {
        const uint64_t link = ifd_link(in, at);
        if (!ifd_holds(in, at, link - at + in->word))
            return tiff_cut_short();
        if (at == mark)
            return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "its directories form a loop");
        if (seen > TIFF_PAGE_LIMIT)
            return tiff_refuse(IMGPIPE_ERROR_LIMIT, "it has more than the limit of %d pages",
                               TIFF_PAGE_LIMIT);
        *pages += is_page(in, at);
        if (is_page(in, at) || seen == 1) /* the first may have to stand in */
            weigh_page(in, at, &cost);
        TRY(check_cost(in, &cost));
        mark = seen & (seen - 1) ? mark : at;
        at = ifd_get(in, link, in->word);
    }
    return IMGPIPE_OK;
}

/* In a chain that count_pages has passed. Gives 0 if there is no such page. */
static uint64_t seek_page(const IfdFile *in, Bookmark from, int page)
{
    if (!from.directory || from.page > page)
        from = (Bookmark){.directory = ifd_first(in)};
    uint64_t at = from.directory;
    while (at && !(is_page(in, at) && from.page++ == page))
        at = ifd_get(in, ifd_link(in, at), in->word);
    return at;
}

imgpipe_status tiff_find_page(const Probe *probe, int page, TiffPage *found)
{
    const Buffer file = {(uint8_t *)probe->bytes, probe->size, 0};
    const IfdFile in = ifd_file(&file);
    Bookmark *bookmark = (Bookmark *)&probe->bookmark;
    if (!ifd_holds(&in, in.word, in.word))
        return tiff_cut_short();
    int pages = bookmark->pages;
    if (!pages)
        TRY(count_pages(&in, &pages));
    *found = (TiffPage){seek_page(&in, *bookmark, page), pages, false};
    *bookmark = (Bookmark){page, pages, found->directory};
    if (!pages && !page)
        *found = (TiffPage){ifd_first(&in), 1, true};
    if (!found->directory)
        return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "it has no page %d", page + 1);
    for (size_t i = 0, count = ifd_count(&in, found->directory); i < count; i++) {
        const IfdEntry entry = ifd_entry(&in, found->directory, i);
        if (!ifd_holds(&in, entry.at, entry.size))
            return tiff_cut_short();
    }
    return IMGPIPE_OK;
}

imgpipe_status tiff_select_page(Buffer *file, int page)
{
    TiffPage found;
    TRY(tiff_find_page(&(Probe){file->data, file->size, .type = FILE_TIFF}, page, &found));
    const IfdFile in = ifd_file(file);
    ifd_put(&in, in.word, in.word, found.directory);
    for (size_t i = 0, count = ifd_count(&in, found.directory); i < count; i++) {
        const IfdEntry entry = ifd_entry(&in, found.directory, i);
        if (entry.tag == TIFFTAG_ORIENTATION && entry.count == 1)
            ifd_put(&in, entry.at, entry.size, ORIENTATION_TOPLEFT);
    }
    return IMGPIPE_OK;
}

/* ---- Adding pages ---- */

TiffChain tiff_hide_pages(Buffer *file)
{
    const IfdFile in = ifd_file(file);
    TiffChain chain = {ifd_first(&in), ifd_link(&in, ifd_first(&in))};
    if (ifd_get(&in, chain.last_link, in.word)) {
        chain.last_link = ifd_get(&in, file->size - in.word, in.word);
        file->size -= in.word;
    }
    if (chain.first)
        ifd_put(&in, in.word, in.word, 0);
    return chain;
}

imgpipe_status tiff_join_pages(Buffer *file, TiffChain earlier)
{
    if (!earlier.first)
        return IMGPIPE_OK;
    const IfdFile in = ifd_file(file);
    const uint64_t added = ifd_first(&in);
    TRY(buffer_append(file, &(uint64_t){0}, in.word));
    ifd_put(&in, file->size - in.word, in.word, ifd_link(&in, added));
    ifd_put(&in, earlier.last_link, in.word, added);
    ifd_put(&in, in.word, in.word, earlier.first);
    return IMGPIPE_OK;
}

static uint64_t shift_offset(const IfdFile *in, uint64_t at, uint64_t shift)
{
    ifd_put(in, at, in->word, ifd_get(in, at, in->word) + shift);
    return ifd_get(in, at, in->word);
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

    const IfdFile in = ifd_file(file);
    const uint64_t directory = shift_offset(&in, start + in.word, start);
    for (size_t i = 0, count = ifd_count(&in, directory); i < count; i++) {
        IfdEntry entry = ifd_entry(&in, directory, i);
        if (entry.size > in.word)
            entry.at = shift_offset(&in, ifd_entry_offset(&in, directory, i + 1) - in.word, start);
        for (size_t at = 0; entry.tag == TIFFTAG_STRIPOFFSETS && at < entry.size; at += in.word)
            shift_offset(&in, entry.at + at, start);
    }

    ifd_put(&in, in.word, in.word, directory);
    return tiff_join_pages(file, earlier);
}
