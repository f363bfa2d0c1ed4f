/* Every op on one large image, beside the bandwidth of a copy and the quickest of NPP's ways. */
#include <atomic>
#include <cstring>

#include "bench/npp.hpp"

namespace
{

struct Case {
    std::string chain;
    Input inputs = BOTH;
    double copy_target = 0; /* on the first of its inputs */
    double npp_target = 1;
};

std::vector<Case> level_cases()
{
    return {
        {"bc:1.25:10", RGB, 0.9, 0}, {"gamma:2.2", RGB}, {"inrange:60:200", RGB},
        {"otsu", GRAY, 0, 0},        {"equalize", RGB},  {"normalize", RGB},
    };
}

/* An operand of () is the image itself, so that only the arithmetic is timed. */
std::vector<Case> colour_cases()
{
    return {
        {"to:hsv", RGB},
        {"from:hsv", RGB},
        {"to:lab", RGB},
        {"from:lab", RGB},
        {"to:ycrcb", RGB},
        {"from:ycrcb", RGB},
        {"add:()"},
        {"subtract:()"},
        {"absdiff:()"},
        {"min:()"},
        {"max:()"},
        {"multiply:()"},
        {"divide:()"},
        {"blend:()"},
        {"adjust:1.2:0.8:1.3:0.05", RGB},
        {"overlay:():se:0.5", RGB},
    };
}

std::vector<Case> warp_cases()
{
    return {
        {"rotate:2:white:same"},
        {AFFINE},
        {AFFINE + std::string(":same:nearest")},
        {PERSPECTIVE},
        {PERSPECTIVE + std::string(":same:nearest")},
        {"bilateral:5:50:50"},
        {"bilateral:9:75:75"},
    };
}

std::vector<Case> chain_cases()
{
    return {{"gray,thresh", RGB, 0.9, 1.6}, {CLEAN, RGB, 0, 3}};
}

/* Those for which NPP needs memory to work in come last. */
std::vector<Case> spatial_cases(int side)
{
    const auto square = [&](int percent) {
        return cv::format("%dx%d", side * percent / 100, side * percent / 100);
    };
    return {
        {SEPIA, RGB},
        {"rgb", GRAY},
        {"channel:g", RGB},
        {"flatten", RGBA},
        {"depth:16", GRAY},
        {"depth:8", GRAY16},
        {"crop:" + square(98)},
        {"pad:" + square(103)},
        {"flip:h"},
        {"flip:v"},
        {"rotate:90"},
        {"rotate:180"},
        {"rotate:10"},
        {"resize:50%"},
        {"resize:25%"},
        {"resize:67%:linear"},
        {"resize:67%:nearest"},
        {"resize:120%:linear"},
        {"resize:67%:cubic"},
        {"resize:67%:lanczos4"},
        {"resize:67%:nearest-exact"},
        {"resize:25%:pil-bilinear"},
        {"resize:25%:pil-bicubic"},
        {"resize:25%:pil-lanczos"},
        {"fit:" + square(27)},
        {"blur:3"},
        {"blur:5", BOTH, 0.6},
        {"blur:9"},
        {"blur:31", GRAY},
        {CONV_3},
        {CONV_5},
        {"sobel"},
        {"erode:3", BOTH, 0.6},
        {"dilate:3", BOTH, 0.6},
        {"dilate:5:ellipse"},
        {"erode:25"},
        {"erode:255", GRAY},
        {"adaptive:25", GRAY},
        {"adaptive:255", GRAY},
        {"adaptive:25:10:gauss", GRAY},
        {"sauvola:25", GRAY},
        {"sauvola:255", GRAY},
        {"clahe"},
        {"open:3"},
        {"close:3"},
        {"gradient:3"},
        {"tophat:3"},
        {"blackhat:3"},
        {"box:3"},
        {"box:25"},
        {"box:255", GRAY},
        {"sharpen"},
        {"median:3"},
        {"median:5"},
        {"canny:50:150", GRAY},
    };
}

bool same_bytes(const cv::Mat &a, const cv::Mat &b)
{
    std::atomic<bool> same = true;
    cv::parallel_for_(
        {0, a.rows},
        [&](const cv::Range &rows) {
            if (memcmp(a.ptr(rows.start), b.ptr(rows.start), rows.size() * a.step[0]) != 0)
                same = false;
        },
        64);
    return same;
}

/* What one row shows. A time of 0 was not measured. */
struct Row {
    double ms = 0, npp_ms = 0, npp_error = 0;
    std::string npp_name, notes;
};

class Bench
{
  public:
    Bench(const Gpu &device, const cv::Mat &picture, const Settings &chosen)
        : gpu(device), rgb(picture), settings(chosen),
          expected_memory(rgb.rows * 3 / 2 + 1, rgb.cols, CV_8UC3)
    {
        void *pinned = nullptr;
        cuda(cudaMallocHost(&pinned, room()));
        actual_memory.reset(pinned, cudaFreeHost);
    }

    Speeds table(const std::string &title, const std::vector<Case> &cases)
    {
        Speeds speeds;
        const size_t earlier_rows = times.size();
        for (Case c : cases) {
            for (const Input input : INPUTS) {
                if (!(c.inputs & input))
                    continue;
                const std::string name = case_name(c.chain, input);
                if (settings.wants(name)) {
                    if (times.size() == earlier_rows)
                        print_columns(title);
                    if (const double speed = run(c, input, name); speed > 0)
                        speeds[name] = speed;
                }
                c.copy_target = 0;
            }
        }
        return speeds;
    }

    void print_growth() const
    {
        for (const std::string op : {"box", "adaptive", "sauvola", "erode"}) {
            const auto small = times.find(case_name(op + ":25", GRAY));
            const auto large = times.find(case_name(op + ":255", GRAY));
            if (small != times.end() && large != times.end() && small->second > 0)
                print_line(cv::format("- %s takes %.2f times as long at 255 as at 25", op.c_str(),
                                      large->second / small->second));
        }
    }

    int failures = 0;

  private:
    struct Source {
        cv::Mat host;
        DeviceImage device;
    };

    size_t room() const
    {
        return expected_memory.total() * expected_memory.elemSize();
    }

    const Source &source(Input input)
    {
        if (!sources.count(input)) {
            const cv::Mat host = input_from(rgb, input);
            sources.emplace(input, Source{host, DeviceImage(host, NPP_MARGIN)});
        }
        return sources.at(input);
    }

    static void print_columns(const std::string &title)
    {
        print_line(cv::format("\n%s\n\n| %-31s | imgpipe ms | of copy | %-11s | %-31s |  NPP ms | "
                              "off by |  speed | %-11s | notes |\n"
                              "|---|--:|--:|---|---|--:|--:|--:|---|---|",
                              title.c_str(), "case", "target", "NPP", "target"));
    }

    /* Gives the speed over NPP's, or 0. */
    double run(const Case &c, Input input, const std::string &name)
    {
        const Source &in = source(input);
        const Chain chain(c.chain, gpu_context);
        const DeviceImage out(chain.output_shape(in.device.view.shape), NPP_MARGIN);
        require(out.size() <= room(), "no room for the result of " + name);
        const cv::Mat expected = mat_for(out.view.shape, expected_memory.data);

        Row row;
        try {
            const imgpipe_view from = view_of(in.host), to = view_of(expected);
            Chain(c.chain, cpu_context).run(&from, &to, 1);
            cuda(cudaMemsetAsync(out.data(), 1, out.size(), gpu.stream));
            row.ms = gpu.time([&] { chain.run(&in.device.view, &out.view, 1, gpu.stream); });
            require(same_bytes(expected, out.download(actual_memory.get())),
                    "differs from the CPU's result");
        } catch (const std::exception &error) {
            row.notes = std::string("WRONG: ") + error.what() + ". ";
            failures++;
        }
        for (const NppWay &way : npp_ways(gpu, c.chain, in.device, out))
            try_npp(way, out, expected, row);

        times[name] = row.ms;
        print(c, name, row, in.device.size() + out.size());
        cuda(cudaDeviceSynchronize()); /* after a fault in a kernel, no later call can succeed */
        return row.ms > 0 ? row.npp_ms / row.ms : 0;
    }

    /* NPP rounds in its own way, so the row only tells how near it came, on some middle rows. */
    void try_npp(const NppWay &way, const DeviceImage &out, const cv::Mat &expected, Row &row) const
    {
        try {
            cuda(cudaMemsetAsync(out.data(), 0, out.size(), gpu.stream));
            const Work work = way.prepare();
            const double ms = gpu.time(work);
            const int first = expected.rows * 3 / 8;
            const cv::Mat actual = out.rows(first, 256).download(actual_memory.get());
            if (row.npp_ms > 0 && row.npp_ms <= ms)
                return;
            row.npp_ms = ms;
            row.npp_name = way.name;
            row.npp_error =
                cv::norm(expected.rowRange(first, first + actual.rows), actual, cv::NORM_L1) /
                static_cast<double>(actual.total() * actual.channels());
        } catch (const std::exception &error) {
            row.notes += way.name + ": " + error.what() + ". ";
        } catch (...) {
            row.notes += way.name + ": NPP threw its status. "; /* some of its C functions do */
        }
        (void)cudaGetLastError();
    }

    void print(const Case &c, const std::string &name, const Row &row, size_t traffic) const
    {
        const auto over_ours = [&](double ms) { return row.ms > 0 ? ms / row.ms : 0; };
        const double share = over_ours(static_cast<double>(traffic) * gpu.copy_ms_per_byte);
        const double speed = over_ours(row.npp_ms);
        const std::string npp =
            row.npp_ms > 0
                ? cv::format("%-31s | %7.3f | %6.2f | %6.2f | %-11s", row.npp_name.c_str(),
                             row.npp_ms, row.npp_error, speed, verdict(speed, c.npp_target).c_str())
                : cv::format("%-31s | %7s | %6s | %6s | %11s", "", "", "", "", "");
        print_line(cv::format("| %-31s | %10.3f | %7.2f | %-11s | %s | %s|", name.c_str(), row.ms,
                              share, verdict(share, c.copy_target).c_str(), npp.c_str(),
                              row.notes.c_str()));
    }

    const Gpu &gpu;
    const cv::Mat &rgb;
    const Settings &settings;
    Context gpu_context = new_context("cuda"), cpu_context = new_context("cpu", true);
    std::map<Input, Source> sources;
    std::map<std::string, double> times;

    /* Reused, since fresh pages would cost more than all the rest. */
    cv::Mat expected_memory;
    std::shared_ptr<void> actual_memory;
};

} // namespace

int bench_gpu_ops(const Gpu &gpu, const cv::Mat &rgb, const Settings &settings)
{
    Bench bench(gpu, rgb, settings);
    bench.table("Levels", level_cases());
    print_summary(bench.table("Colour spaces and arithmetic", colour_cases()), 1.5, 1);
    print_summary(bench.table("Warps and the bilateral filter", warp_cases()), 1.5, 1);
    bench.table("Chains", chain_cases());
    print_summary(bench.table("Layout, geometry, filters and morphology", spatial_cases(rgb.cols)),
                  1.5, 1);
    bench.print_growth();
    return bench.failures;
}
