/* The GPU's decoder for PNGs that are not interlaced. */
#include <string.h>

#include "src/codec/exif.h"
#include "src/codec/png/read.h"
#include "src/cuda/lossless.h"

typedef struct PngRecord {
    LosslessRecord lossless;
    PngChunk first_data;
} PngRecord;

static unsigned key_sample(const PngFile *png, int channel)
{
    return (unsigned)load_be16(png->transparency.data + 2 * (size_t)channel);
}

static void list_palette(LosslessRecord *self, const PngFile *png)
{
    self->job.raster.palette_size = (uint32_t)png->palette.size / 3;
    for (size_t i = 0; i < self->job.raster.palette_size; i++) {
        const uint8_t *rgb = png->palette.data + 3 * i;
        const uint32_t alpha = i < png->transparency.size ? png->transparency.data[i] : UINT8_MAX;
        self->palette[i] = rgb[0] | rgb[1] << 8 | rgb[2] << 16 | alpha << 24;
    }
}

/* Gray of under 8 bits goes through a palette too. */
static void list_levels(LosslessRecord *self, const PngFile *png)
{
    const uint32_t count = self->job.raster.palette_size = 1U << png->depth;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_clear = png->transparency.data && i == key_sample(png, 0);
        self->palette[i] = i * (UINT8_MAX / (count - 1)) | (is_clear ? 0 : UINT8_MAX << 8);
    }
}

static void describe(LosslessRecord *self, const PngFile *png, int orientation)
{
    const uint32_t pitch = (uint32_t)(1 + png_row_size(png)), size = pitch * png->shape.height;
    self->job = (LosslessJob){
        .compression = COMPRESSED_DEFLATE,
        .coded_size = (uint32_t)png->data_size,
        .strip_count = 1,
        .strip_size = size,
        .plain_size = size,
        .chunk_count = (uint32_t)png->data_chunks,
        .raster = {.pitch = pitch,
                   .width = png->shape.width,
                   .height = png->shape.height,
                   .bits = png->depth,
                   .samples = png->pixel_bits / png->depth,
                   .orientation = orientation,
                   .is_big_endian = true,
                   .has_filters = true},
    };
    Raster *raster = &self->job.raster;
    memset(self->palette, 0, sizeof(self->palette));
    if (png->is_indexed) {
        list_palette(self, png);
    } else if (png->depth < 8) {
        list_levels(self, png);
    } else if (raster->samples < format_channels(png->shape.format)) {
        raster->has_key = true;
        for (int c = 0; c < raster->samples; c++)
            raster->key[c] = (uint16_t)key_sample(png, c);
    }
}

static bool open_file(DecodeRecord *record)
{
    PngRecord *self = (PngRecord *)record;
    Decode *file = record->file;
    PngFile png;
    if (png_file_parse(file->probe, &png) || !png_suits_gpu(&png) ||
        png_read_metadata(&png, file->metadata))
        return false;
    const int orientation = exif_orientation(file->metadata->exif.data, file->metadata->exif.size);
    metadata_orient(file->metadata, orientation, file->to.shape);
    warnings_merge(&file->warnings, &png.warnings);
    file->is_mask = png.is_mask;
    self->first_data = png.first_data;
    describe(&self->lossless, &png, orientation);
    lossless_measure(&self->lossless);
    return true;
}

static bool stage(DecodeRecord *record)
{
    enum { EMPTY_IDAT_CRC = 0x35af061e };
    PngRecord *self = (PngRecord *)record;
    LosslessJob *job = &self->lossless.job;
    uint32_t size = 0;
    job->chunk_count = 0;
    for (PngChunk chunk = self->first_data; chunk.data; chunk = png_next_data(chunk)) {
        memcpy(job->coded + size, chunk.data, chunk.size);
        size += (uint32_t)chunk.size;
        const uint32_t crc = load_be32(chunk.data + chunk.size);
        if (chunk.size)
            job->chunks[job->chunk_count++] = (DataChunk){size, ~crc};
        else if (crc != EMPTY_IDAT_CRC)
            return false;
    }
    return strip_from_zlib(job->strips, job->coded, 0, size);
}

const CudaDecoder cuda_png_decoder = {
    .type = FILE_PNG,
    .record_size = sizeof(PngRecord),
    .job_size = sizeof(LosslessJob),
    .open = open_file,
    .take_staging = lossless_take_staging,
    .stage = stage,
    .write_job = lossless_write_job,
    .launch = lossless_launch,
};
