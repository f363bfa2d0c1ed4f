"""JPEG's options, AVIF and HEIC, beside their libraries' own programs."""

import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import imgpipe


def tool(line):
    return subprocess.run(line.split(), check=True, capture_output=True).stdout


def read(path):
    return imgpipe.imread(path, order="rgb")


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.fixture
def photo(root):
    """As a.png, a.ppm and, with alpha, rgba.png."""
    image = Image.open(root / "images/input/landscape.jpg").resize((96, 64))
    image.save("a.png")
    image.save("a.ppm")
    rgba = image.copy()
    rgba.putalpha(Image.linear_gradient("L").resize(image.size))
    rgba.save("rgba.png")
    return np.asarray(image)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(("chroma", "sample"), [(420, "2x2"), (422, "2x1"), (444, "1x1")])
def test_jpeg_has_the_bytes_of_cjpeg(photo, chroma, sample, progressive):
    wanted = tool(f"cjpeg -quality 85 -sample {sample} {'-progressive' * progressive} a.ppm")
    options = {"quality": 85, "chroma": chroma, "progressive": progressive}
    assert imgpipe.encode(photo, "jpg", order="rgb", **options) == wanted


def test_an_option_without_effect_gets_a_warning(command, photo):
    said = command("a.png", "b.png", "--chroma", "444", "--progressive").stderr
    assert "--chroma has no effect" in said
    assert "--progressive has no effect" in said


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("deep", [False, True])
def test_avif_at_quality_100_keeps_12_bits(channels, deep):
    levels = np.random.default_rng(0).integers(0, 4096 if deep else 256, (9, 11, channels))
    image = np.rint(levels * 65535 / 4095).astype(np.uint16) if deep else levels.astype(np.uint8)
    if deep:
        with pytest.warns(imgpipe.Warning, match="12 bits"):
            imgpipe.imwrite("a.avif", image, order="rgb", quality=100)
    else:
        imgpipe.imwrite("a.avif", image, order="rgb", quality=100)
    assert np.abs(read("a.avif").reshape(image.shape).astype(int) - image).max() <= deep


@pytest.mark.parametrize(
    ("flags", "facts"),
    [("", "8 YUV444"), ("--chroma 420", "8 YUV420"), ("--ops depth:16", "10 YUV444")],
)
def test_avifdec_reads_what_is_written(command, photo, flags, facts):
    command("rgba.png", "b.avif", *flags.split(), "--strict")
    words = tool("avifdec -d 8 b.avif b.png").decode().split()
    assert f"{words[words.index('Depth') + 2]} {words[words.index('Format') + 2]}" == facts
    assert distance(read("b.png")[..., :3], photo) < 4
    assert np.array_equal(read("b.png")[..., 3], read("rgba.png")[..., 3])


@pytest.mark.parametrize("depth", [8, 10, 12])
def test_avif_is_read_as_avifdec_reads_it(photo, depth):
    tool(f"avifenc -s 10 -y 420 -d {depth} rgba.png a.avif")
    tool("avifdec a.avif b.png")
    assert np.array_equal(read("a.avif"), read("b.png"))


@pytest.mark.parametrize("sampling", ["420", "422", "444"])
@pytest.mark.parametrize("colour", ["1/13/6", "1/13/1", "9/13/9", "2/2/2", "9/13/12", "1/13/7"])
def test_avif_has_opencvs_pixels_whatever_libavif_was_built_with(sampling, colour):
    rng = np.random.default_rng(0)
    for shape, levels in ((17, 32, 3), "full"), ((16, 33, 4), "limited"), ((1, 2, 3), "limited"):
        cv2.imwrite("a.png", rng.integers(0, 256, shape, np.uint8))
        tool(f"avifenc -s 10 -y {sampling} -r {levels} --cicp {colour} a.png a.avif")
        assert np.array_equal(imgpipe.imread("a.avif"), cv2.imread("a.avif", cv2.IMREAD_UNCHANGED))


@pytest.mark.parametrize("mirror", [None, 0, 1])
@pytest.mark.parametrize("turns", range(4))
def test_avif_is_cropped_then_turned_then_mirrored(photo, turns, mirror):
    flags = f"--crop 4,2,30,20 --irot {turns}" + ("" if mirror is None else f" --imir {mirror}")
    tool(f"avifenc -s 10 -l {flags} a.png a.avif")
    wanted = np.rot90(photo[2:22, 4:34], turns)
    assert np.array_equal(read("a.avif"), wanted if mirror is None else np.flip(wanted, mirror))


def test_a_crop_does_not_get_past_max_pixels(command, photo):
    tool("avifenc -s 10 --crop 0,0,2,2 a.png a.avif")
    assert "96x64" in command("a.avif", "b.png", "--max-pixels", "100", status=1).stderr


def test_avif_keeps_a_profile_or_code_points(command, photo):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.open("a.png").save("icc.png", icc_profile=profile)
    command("icc.png", "icc.avif", "--strict")
    command("icc.avif", "b.png", "--strict")
    assert Image.open("b.png").info["icc_profile"] == profile

    tool("avifenc -s 10 --cicp 9/16/9 a.png hdr.avif")
    command("hdr.avif", "b.png", "--strict")
    assert b"cICP\x09\x10\0\1" in Path("b.png").read_bytes()
    command("b.png", "b.avif", "--strict")
    assert b"nclx\0\x09\0\x10" in Path("b.avif").read_bytes()
    assert "colours may look different" in command("hdr.avif", "b.jpg").stderr


@pytest.mark.parametrize("source", ["a.png", "rgba.png", "deep.png"])
def test_heic_is_read(command, photo, source):
    command("a.png", "deep.png", "--ops", "depth:16")
    tool(f"heif-enc -q 90 -t 32 {source} -o a.heic")
    command("a.heic", "b.png", "--strict")
    assert distance(read("b.png"), read(source)) < (4 * 257 if source == "deep.png" else 4)


def test_heic_has_metadata(command, photo):
    exif = Image.Exif()
    exif[0x8298] = "Ann"
    Image.open("a.png").save("a.jpg", exif=exif)
    tool("heif-enc a.jpg -o a.heic")
    tool("exiftool -XMP-dc:Source=Bo a.heic")
    command("a.heic", "b.jpg", "--keep", "exif,xmp")
    assert tool("exiftool -s3 -Copyright -Source b.jpg").split() == [b"Ann", b"Bo"]


def test_a_turned_heic_warns_of_no_orient(command, photo):
    tool("heif-enc a.png -o a.heic")
    command("a.heic", "b.png", "--no-orient", "--strict")
    # heif-enc can't turn, so a property that is not needed becomes a half turn.
    Path("c.heic").write_bytes(Path("a.heic").read_bytes().replace(b"pixi\0", b"irot\2", 1))
    assert "in spite of --no-orient" in command("c.heic", "c.png", "--no-orient").stderr
    assert distance(read("c.png"), read("b.png")[::-1, ::-1]) < 2


def as_display_p3(heic: bytes) -> bytes:
    """heif-enc 1.15 writes no nclx. It takes the place of pixi, and 4 bytes from the brands."""
    data = bytearray(heic)
    at = data.index(b"pixi") + 4
    data[at - 4 : at + 8] = b"colrnclx\0\x0c\0\x0d\0\x06\x80\0"
    for box, growth in (b"colr", 4), (b"ipco", 4), (b"iprp", 4), (b"meta", 4), (b"ftyp", -4):
        at = data.index(box) - 4
        data[at : at + 4] = (int.from_bytes(data[at : at + 4], "big") + growth).to_bytes(4, "big")
    end = int.from_bytes(data[:4], "big")
    return bytes(data[:end] + data[end + 4 :])


@pytest.mark.parametrize("source", ["a.avif", "a.heic"])
def test_srgb_converts_a_gamut_that_has_no_profile(command, source):
    Image.new("RGB", (64, 64), (200, 60, 40)).save("red.png")
    if source == "a.avif":
        tool("avifenc -s 10 --cicp 12/13/6 red.png a.avif")
    else:
        tool("heif-enc --colour_primaries 12 --transfer_characteristic 13 red.png -o a.heic")
        heic = Path(source).read_bytes()
        Path(source).write_bytes(heic if b"nclx" in heic else as_display_p3(heic))
    command(source, "b.png", "--ops", "srgb", "--strict")
    assert np.abs(read("b.png") - np.array([217, 42, 23])).max() <= 3


def test_without_libheif_the_message_says_what_to_install(command, photo):
    tool("heif-enc a.png -o a.heic")
    Path("libheif.so.1").touch()
    hidden = {**os.environ, "LD_LIBRARY_PATH": str(Path.cwd())}
    assert "install libheif" in command("a.heic", "b.png", status=1, env=hidden).stderr


def test_neither_library_is_loaded_for_other_files(command, photo):
    loaded = command("a.png", "b.jpg", env={**os.environ, "LD_DEBUG": "files"}).stderr
    assert "jpeg.so" in loaded
    assert "avif.so" not in loaded
    assert "heif.so" not in loaded


@pytest.mark.parametrize(
    ("maker", "warning"),
    [
        ("avifenc -s 10 a.png a.png a.avif", "only the first frame"),
        ("heif-enc -A -p speed=9 a.png rgba.png -o a.avif", "only the main one of its 2 images"),
        ("heif-enc a.png rgba.png -o a.heic", "only the main one of its 2 images"),
    ],
)
def test_further_images_get_a_warning_and_a_cut_file_fails(command, photo, maker, warning):
    tool(maker)
    path = Path(maker.split()[-1])
    assert warning in command(path, "b.png").stderr
    assert "--max-pixels" in command(path, "b.png", "--max-pixels", "6000", status=1).stderr
    whole = path.read_bytes()
    for size in 100, len(whole) // 2, len(whole) - 1:
        path.write_bytes(whole[:size])
        assert "cut short" in command(path, "b.png", status=1).stderr


@pytest.mark.parametrize(
    ("name", "advice"), [("webp", "--quality 80"), ("png", "--labels"), ("jpg", "--quality 80")]
)
def test_growth_is_told_once_with_a_flag_that_avoids_it(command, root, name, advice):
    image = Image.open(root / "images/input/landscape.jpg").resize((320, 240))
    Path("in").mkdir()
    for number in range(3):
        each = image.quantize(32) if name == "png" else image
        each.save(f"in/{number}.{name}", quality=15, optimize=True)
    assert command("in", "out", "--strict").stderr.count(advice) == 1
    assert "as large" not in command("in", "small", *advice.split()).stderr
    assert Path(f"small/0.{name}").stat().st_size < Path(f"out/0.{name}").stat().st_size


def test_a_pdf_page_with_alpha_lies_on_white(command, photo):
    """Pillow codes such a page in JPEG 2000, with its alpha in the data."""
    Image.open("rgba.png").save("a.pdf")
    command("a.pdf", "b.png", "--strict")
    command("rgba.png", "c.png", "--ops", "flatten")
    assert distance(read("b.png"), read("c.png")) == 0
