/* The fields of an imgpipe_format. */
#ifndef BASE_FORMAT_H
#define BASE_FORMAT_H

#include "imgpipe/imgpipe.h"
#include "src/base/common.h"

enum { FORMAT_CHANNELS = 0x07, FORMAT_BGR = 0x08, FORMAT_16BIT = 0x10, FORMAT_LIMIT = 0x20 };

HOST_DEVICE int format_channels(imgpipe_format format)
{
    return (int)format & FORMAT_CHANNELS;
}

/* The channels that are not alpha: 1 or 3. */
HOST_DEVICE int format_colours(imgpipe_format format)
{
    return format_channels(format) < 3 ? 1 : 3;
}

HOST_DEVICE bool format_has_alpha(imgpipe_format format)
{
    return format_channels(format) % 2 == 0;
}

HOST_DEVICE bool format_is_bgr(imgpipe_format format)
{
    return ((int)format & FORMAT_BGR) != 0;
}

/* Whether samples have 16 bits. */
HOST_DEVICE bool format_is_16bit(imgpipe_format format)
{
    return ((int)format & FORMAT_16BIT) != 0;
}

HOST_DEVICE int format_max(imgpipe_format format)
{
    return format_is_16bit(format) ? 65535 : 255;
}

HOST_DEVICE int format_sample_size(imgpipe_format format)
{
    return format_is_16bit(format) ? 2 : 1;
}

HOST_DEVICE int format_pixel_size(imgpipe_format format)
{
    return format_channels(format) * format_sample_size(format);
}

HOST_DEVICE imgpipe_format format_make(int channels, bool is_16bit)
{
    return (imgpipe_format)(channels | (is_16bit ? FORMAT_16BIT : 0));
}

HOST_DEVICE imgpipe_format format_gray(imgpipe_format format)
{
    return format_make(1 + format_has_alpha(format), format_is_16bit(format));
}

HOST_DEVICE imgpipe_format format_opaque(imgpipe_format format)
{
    return (imgpipe_format)((int)format - format_has_alpha(format));
}

HOST_DEVICE imgpipe_format format_narrow(imgpipe_format format)
{
    return (imgpipe_format)((int)format & ~FORMAT_16BIT);
}

/* Where red (0), green (1) or blue (2) lies in a pixel. In gray, all three are the one channel. */
HOST_DEVICE int channel_of(imgpipe_format format, int rgb)
{
    return format_colours(format) == 1 ? 0 : format_is_bgr(format) ? 2 - rgb : rgb;
}

/* The channel that becomes `channel` of another layout. Alpha that `from` lacks is any colour. */
HOST_DEVICE int format_source_channel(imgpipe_format from, imgpipe_format to, int channel)
{
    if (channel == format_colours(to))
        return format_channels(from) - 1;
    return format_colours(from) == 1                  ? 0
           : format_is_bgr(from) != format_is_bgr(to) ? 2 - channel
                                                      : channel;
}

HOST_DEVICE bool shape_holds(imgpipe_shape shape, int x, int y)
{
    return (unsigned)x < (unsigned)shape.width && (unsigned)y < (unsigned)shape.height;
}

/* The same, with its colours in the order red, green, blue. */
HOST_DEVICE imgpipe_format format_as_rgb(imgpipe_format format)
{
    return format_make(format_channels(format), format_is_16bit(format));
}

#endif
