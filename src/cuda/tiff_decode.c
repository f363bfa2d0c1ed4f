/* The GPU's decoder for TIFF pages in LZW, Deflate or no compression. */
#include <string.h>

#include "src/codec/tiff/storage.h"
#include "src/cuda/lossless.h"

typedef struct TiffRecord {
    LosslessRecord lossless;
    TiffStorage storage;
} TiffRecord;

static void describe(LosslessJob *job, const TiffReader *reader, const TiffStorage *storage)
{
    *job = (LosslessJob){
        .compression = tiff_is_deflate(reader)                  ? COMPRESSED_DEFLATE
                       : reader->compression == COMPRESSION_LZW ? COMPRESSED_LZW
                                                                : COMPRESSED_NOT,
        .coded_size = (uint32_t)storage->coded_size,
        .strip_count = storage->count,
        .strip_size = (uint32_t)storage->block_size,
        .plain_size = (uint32_t)storage->size,
        .raster = {.pitch = (uint32_t)storage->pitch,
                   .tile_width = storage->is_tiled ? reader->block_width : 0,
                   .tile_height = storage->is_tiled ? reader->block_height : 0,
                   .width = reader->header.shape.width,
                   .height = reader->header.shape.height,
                   .bits = reader->bits,
                   .samples = reader->samples,
                   .orientation = reader->header.orientation,
                   .is_big_endian = TIFFIsBigEndian(reader->file.tiff),
                   .has_predictor = storage->has_predictor,
                   .palette_size = tiff_needs_palette(reader) ? 1U << reader->bits : 0},
    };
}

static bool open_file(DecodeRecord *record)
{
    TiffRecord *self = (TiffRecord *)record;
    Decode *file = record->file;
    TiffReader reader;
    const bool suits =
        !tiff_open_page(&reader, file->probe, file->page) &&
        tiff_find_storage(&reader, &self->storage) &&
        !tiff_read_metadata(&reader, file->metadata) &&
        !(tiff_needs_palette(&reader) && tiff_list_palette(&reader, self->lossless.palette));
    if (suits) {
        metadata_orient(file->metadata, reader.header.orientation, file->to.shape);
        file->is_mask = reader.bilevel;
        describe(&self->lossless.job, &reader, &self->storage);
        lossless_measure(&self->lossless);
    }
    tiff_close_page(&reader);
    return suits;
}

static bool stage_blocks(const LosslessJob *job, const TiffReader *reader,
                         const TiffStorage *storage)
{
    enum { WIDEST_WINDOW = 0x78 }; /* libtiff's zlib would hold a stream to a narrower one */
    uint32_t end = 0;
    for (uint32_t i = 0; i < storage->count; i++) {
        const TiffExtent block = tiff_storage_block(reader, storage, i);
        const uint32_t begin = end;
        end += (uint32_t)block.size;
        if (!block.data || end > job->coded_size)
            return false;
        memcpy(job->coded + begin, block.data, block.size);
        job->strips[i] = (CodedStrip){.begin = begin, .end = end};
        if (job->compression == COMPRESSED_DEFLATE &&
            (*block.data != WIDEST_WINDOW ||
             !strip_from_zlib(&job->strips[i], job->coded, begin, end)))
            return false;
    }
    return true;
}

/* A record can't keep libtiff's handle, so the page is opened again. */
static bool stage(DecodeRecord *record)
{
    const TiffRecord *self = (const TiffRecord *)record;
    TiffReader reader;
    const bool is_staged = !tiff_open_page(&reader, record->file->probe, record->file->page) &&
                           stage_blocks(&self->lossless.job, &reader, &self->storage);
    tiff_close_page(&reader);
    return is_staged;
}

const CudaDecoder cuda_tiff_decoder = {
    .type = FILE_TIFF,
    .record_size = sizeof(TiffRecord),
    .job_size = sizeof(LosslessJob),
    .open = open_file,
    .take_staging = lossless_take_staging,
    .stage = stage,
    .write_job = lossless_write_job,
    .launch = lossless_launch,
};
