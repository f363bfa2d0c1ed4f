/* The CPU's JPEG codec, through the public API, beside the libjpeg-turbo of this build. */
#include <cstdio>
#include <cstring>

#include <jpeglib.h>
#include <opencv2/imgproc.hpp>

#include "bench/bench.hpp"

#define QUOTED(text) #text
#define NAME_WITH(version) "libjpeg-turbo " QUOTED(version)

namespace
{

constexpr int CORPUS_QUALITY = 90, ENCODING_QUALITY = 95, ROUNDS = 7;
constexpr double TARGET = 1.2;

using Bytes = std::vector<uint8_t>;

std::vector<JSAMPROW> rows_of(const cv::Mat &image)
{
    std::vector<JSAMPROW> rows(image.rows);
    for (int y = 0; y < image.rows; y++)
        rows[y] = image.data + y * image.step;
    return rows;
}

void peer_decode(const Bytes &file, const cv::Mat &rgb)
{
    jpeg_error_mgr errors;
    jpeg_decompress_struct info;
    info.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, file.data(), file.size());
    jpeg_read_header(&info, TRUE);
    jpeg_start_decompress(&info);
    for (std::vector<JSAMPROW> rows = rows_of(rgb); info.output_scanline < rows.size();)
        jpeg_read_scanlines(&info, &rows[info.output_scanline], rows.size() - info.output_scanline);
    jpeg_finish_decompress(&info);
    jpeg_destroy_decompress(&info);
}

/* `room` is so large that libjpeg never needs more. Gives the file's size. */
size_t peer_encode(const cv::Mat &rgb, int quality, Bytes &room)
{
    jpeg_error_mgr errors;
    jpeg_compress_struct info;
    info.err = jpeg_std_error(&errors);
    jpeg_create_compress(&info);
    uint8_t *bytes = room.data();
    unsigned long size = room.size();
    jpeg_mem_dest(&info, &bytes, &size);
    info.image_width = rgb.cols;
    info.image_height = rgb.rows;
    info.input_components = 3;
    info.in_color_space = JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, quality, TRUE);
    jpeg_start_compress(&info, TRUE);
    jpeg_write_scanlines(&info, rows_of(rgb).data(), rgb.rows);
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    return size;
}

/* Each gives imgpipe's milliseconds and the peer's. */
std::vector<double> race_decoders(const Context &context, const cv::Mat &picture, Bytes &room)
{
    const Bytes file(room.data(), room.data() + peer_encode(picture, CORPUS_QUALITY, room));
    const void *const data = file.data();
    const size_t size = file.size();
    const cv::Mat expected(picture.size(), CV_8UC3),
        actual = cv::Mat::zeros(picture.size(), CV_8UC3);
    const imgpipe_view view = view_of(actual);
    std::vector<double> times = race(
        {[&] { check(imgpipe_decode(context.get(), &data, &size, &view, 1, nullptr, nullptr)); },
         [&] { peer_decode(file, expected); }},
        ROUNDS, wall_clock);
    require(cv::norm(expected, actual, cv::NORM_INF) == 0, "the pixels are not libjpeg-turbo's");
    return times;
}

std::vector<double> race_encoders(const Context &context, const cv::Mat &picture, Bytes &room)
{
    const imgpipe_view view = view_of(picture);
    std::shared_ptr<void> file;
    size_t size = 0, peer_size = 0;
    const auto encode = [&] {
        void *bytes = nullptr;
        file.reset();
        check(imgpipe_encode(context.get(), &view, &bytes, &size, 1, nullptr));
        file.reset(bytes, imgpipe_free);
    };
    std::vector<double> times =
        race({encode, [&] { peer_size = peer_encode(picture, ENCODING_QUALITY, room); }}, ROUNDS,
             wall_clock);
    require(size == peer_size && !memcmp(file.get(), room.data(), size),
            "the bytes are not libjpeg-turbo's");
    return times;
}

} // namespace

void bench_cpu_jpeg(const Photos &photos, const Settings &settings)
{
    if (!settings.wants("jpeg"))
        return;
    const Context context = new_context("cpu");
    check(imgpipe_set(context.get(), "format", "jpg"));
    check(imgpipe_set(context.get(), "quality", std::to_string(ENCODING_QUALITY).c_str()));
    print_heading("CPU, one thread, in memory: JPEG");
    for (const cv::Size size : {cv::Size(1920, 1080), cv::Size(500, 375)}) {
        Bytes room(static_cast<size_t>(size.area()) * 4);
        cv::Vec2d decoding, encoding;
        for (const cv::Mat &photo : photos) {
            cv::Mat picture;
            cv::resize(photo, picture, size, 0, 0, cv::INTER_AREA);
            const auto count = static_cast<double>(photos.size());
            decoding += cv::Vec2d(race_decoders(context, picture, room).data()) / count;
            encoding += cv::Vec2d(race_encoders(context, picture, room).data()) / count;
        }
        for (const auto &[step, ms] :
             {std::pair("decode", decoding), std::pair("encode", encoding)})
            print_row(cv::format("jpeg %s, %dx%d", step, size.width, size.height), ms[0],
                      NAME_WITH(LIBJPEG_TURBO_VERSION), ms[1], TARGET);
    }
}
