"""--keep and --dpi, with exiftool as the judge."""

import hashlib
import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import imgpipe

HOLDERS = ["jpg", "png", "tif", "webp", "avif"]
SECRET = "Atlantis"  # stands wherever a position could
LATITUDE = 48.858222

TAGS = [
    "-EXIF:Copyright=Ann",
    "-EXIF:DateTimeOriginal=2020:01:02 03:04:05",
    "-EXIF:ExifImageWidth=60",
    "-EXIF:ExifImageHeight=40",
    "-EXIF:Orientation#=6",
    "-EXIF:XResolution=300",
    "-EXIF:YResolution=300",
    "-EXIF:ResolutionUnit=inches",
    f"-GPS:GPSLatitude={LATITUDE}",
    f"-GPS:GPSMapDatum={SECRET}",
    "-ThumbnailImage<=thumbnail.jpg",
    "-XMP-dc:Rights=Ann & <Bo>",
    "-XMP-tiff:Orientation#=6",
    "-XMP-tiff:XResolution=300",
    "-XMP-exif:ExifImageWidth=60",
    f"-XMP-exif:GPSLatitude={LATITUDE}",
    f"-XMP-exif:GPSMapDatum={SECRET}",
    "-XMP-xmp:ThumbnailImage<=thumbnail.jpg",
    "-IPTC:CopyrightNotice=Ann",
    "-IPTC:ImageOrientation#=L",
    "-IPTC:ObjectPreviewData<=thumbnail.jpg",
]


def exiftool(*words, **options):
    return subprocess.run(["exiftool", *words], check=True, capture_output=True, **options).stdout


def tags_of(*paths):
    return json.loads(exiftool("-j", "-a", "-G1", "-n", "-all", "-warning", *paths))


def groups_of(tags):
    return {name.split(":")[0].split("-")[0] for name in tags}


@pytest.fixture(scope="session")
def tagged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagged")
    Image.radial_gradient("L").resize((60, 40)).convert("RGB").save(folder / "a.jpg")
    Image.new("RGB", (8, 8)).save(folder / "thumbnail.jpg")
    exiftool(*TAGS, "a.jpg", cwd=folder)
    return folder / "a.jpg"


def in_every_format(command, source, *flags):
    for kind in HOLDERS:
        command(source, f"b.{kind}", *flags)
    return dict(zip(HOLDERS, tags_of(*(f"b.{kind}" for kind in HOLDERS)), strict=True))


def put_jpeg(path, *segments):
    """Each segment is an APP1's content."""
    Image.new("RGB", (60, 40)).save(path)
    plain = Path(path).read_bytes()
    framed = b"".join(b"\xff\xe1" + struct.pack(">H", len(each) + 2) + each for each in segments)
    Path(path).write_bytes(plain[:2] + framed + plain[2:])


def packet(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:t="http://ns.adobe.com/tiff/1.0/" '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:e="http://ns.adobe.com/exif/1.0/" '
        f'xmlns:o="urn:other" {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


XMP = b"http://ns.adobe.com/xap/1.0/\0"


def test_dates_and_copyright_stay_while_gps_goes(command, tagged):
    flags = "--keep", "exif,xmp,iptc", "--ops", "resize:50%"
    for kind, tags in in_every_format(command, tagged, *flags).items():
        assert tags["IFD0:Copyright"] == "Ann"
        assert tags["ExifIFD:DateTimeOriginal"] == "2020:01:02 03:04:05"
        assert tags["XMP-dc:Rights"] == "Ann & <Bo>"
        assert tags.get("IFD0:Orientation", 1) == tags["XMP-tiff:Orientation"] == 1
        assert tags["ExifIFD:ExifImageWidth"] == tags["XMP-exif:ExifImageWidth"] == 20
        assert tags["ExifIFD:ExifImageHeight"] == 30
        if kind not in ("webp", "avif"):
            assert (tags["IPTC:CopyrightNotice"], tags["IPTC:ImageOrientation"]) == ("Ann", "P")
        assert not [name for name in tags if re.search("GPS|Thumbnail|Preview|Warning", name)]
        data = Path(f"b.{kind}").read_bytes()
        assert SECRET.encode() not in data
        assert b"/9j/" not in data
        assert b"\xff\xd8\xff" not in data[1:]


def test_every_format_is_read_too(command, tagged):
    flags = "--keep", "exif,gps,xmp,iptc"
    for kind in HOLDERS:
        command(tagged, f"b.{kind}", *flags)
        command(f"b.{kind}", f"{kind}.jpg", *flags, "--strict")
    for kind, tags in zip(HOLDERS, tags_of(*(f"{kind}.jpg" for kind in HOLDERS)), strict=True):
        assert tags["GPS:GPSLatitude"] == pytest.approx(LATITUDE)
        assert tags["XMP-exif:GPSLatitude"] == pytest.approx(LATITUDE)
        assert ("IPTC:CopyrightNotice" in tags) == (kind not in ("webp", "avif"))


def test_what_exiftool_puts_into_png_and_tiff_is_read(command):
    for name in "a.png", "a.tif":
        Image.new("RGB", (6, 4)).save(name)
    exiftool("-XMP-dc:Rights=Ann", "-IPTC:City=Oslo", "a.png", "a.tif")
    for name in "a.png", "a.tif":
        command(name, f"{name}.jpg", "--keep", "xmp,iptc", "--strict")
    for tags in tags_of("a.png.jpg", "a.tif.jpg"):
        assert (tags["XMP-dc:Rights"], tags["IPTC:City"]) == ("Ann", "Oslo")


def test_each_kind_comes_alone(command, tagged):
    wanted = {"mtime": set(), "exif": {"ExifIFD"}, "gps": {"GPS"}, "xmp": {"XMP"}, "iptc": {"IPTC"}}
    for kind in wanted:
        command(tagged, f"{kind}.jpg", "--keep", kind)
    found = map(groups_of, tags_of(*(f"{kind}.jpg" for kind in wanted)))
    assert [each & {"ExifIFD", "GPS", "XMP", "IPTC"} for each in found] == list(wanted.values())


@pytest.mark.parametrize(
    ("kind", "keep", "warning"),
    [("bmp", "xmp", "BMP can't keep XMP"), ("webp", "iptc", "WebP can't keep IPTC")],
)
def test_a_format_that_has_no_place_gets_a_warning(command, tagged, kind, keep, warning):
    assert warning in command(tagged, f"b.{kind}", "--keep", keep).stderr


def test_makers_notes_and_unlinked_bytes_go_with_gps(command):
    exif = Image.Exif()
    exif[0x8298] = "Ann"
    exif[0x2BC] = packet(f'e:GPSMapDatum="{SECRET}"')
    exif.get_ifd(0x8769)[0x927C] = f"Maker {SECRET}".encode()
    put_jpeg("a.jpg", exif.tobytes() + SECRET.encode())
    command("a.jpg", "all.jpg", "--keep", "exif,gps")
    assert Path("all.jpg").read_bytes().count(SECRET.encode()) == 3
    command("a.jpg", "b.jpg", "--keep", "exif", "--strict")
    assert SECRET.encode() not in Path("b.jpg").read_bytes()
    assert Image.open("b.jpg").getexif()[0x8298] == "Ann"


def test_positions_go_from_every_form_of_xmp(command):
    attributes = f"t:Orientation = '8' o:Orientation='up' o:GpsLongtitude='{SECRET}' dc:source='\"'"
    elements = (
        f"<!-- {SECRET} --><e:GPSLatitude><rdf:value>{SECRET}</rdf:value></e:GPSLatitude>"
        f'<o:Place o:City="Oslo" e:GPSAltitude="{SECRET}"/><t:ImageWidth> 7 </t:ImageWidth>'
        f'<lat xmlns="http://www.w3.org/2003/01/geo/wgs84_pos#">{SECRET}</lat>'
        "<dc:coverage><![CDATA[</a>]]></dc:coverage>"
    )
    put_jpeg("a.jpg", XMP + packet(attributes, elements))
    command("a.jpg", "b.jpg", "--keep", "xmp", "--strict")
    assert SECRET.encode() not in Path("b.jpg").read_bytes()
    (tags,) = tags_of("b.jpg")
    assert (tags["XMP-tiff:Orientation"], tags["XMP-tiff:ImageWidth"]) == (1, 60)
    assert (tags["XMP-o:Orientation"], tags["XMP-o:PlaceCity"]) == ("up", "Oslo")
    assert (tags["XMP-dc:Source"], tags["XMP-dc:Coverage"]) == ('"', "</a>")


def test_extended_xmp_is_filtered_and_kept(command):
    long, name = "word " * 30_000 + "end", b"A" * 32
    extension = packet(f'e:GPSMapDatum="{SECRET}"', f"<dc:coverage>{long}</dc:coverage>")
    head = b"http://ns.adobe.com/xmp/extension/\0" + name
    parts = [
        head + struct.pack(">II", len(extension), at) + extension[at : at + 60_000]
        for at in range(0, len(extension), 60_000)
    ]
    note = f'xmlns:n="http://ns.adobe.com/xmp/note/" n:HasExtendedXMP="{name.decode()}"'
    main = XMP + packet(note + ' dc:source="Ann"')
    put_jpeg("a.jpg", main, *reversed(parts))
    for source, output in ("a.jpg", "b.jpg"), ("a.jpg", "b.png"), ("b.png", "c.jpg"):
        command(source, output, "--keep", "xmp", "--strict")
        assert SECRET.encode() not in Path(output).read_bytes()
    for tags in tags_of("b.jpg", "b.png", "c.jpg"):
        assert (tags["XMP-dc:Source"], tags["XMP-dc:Coverage"]) == ("Ann", long)
    written = [data[35:] for _, data in Image.open("b.jpg").applist if data.startswith(head[:35])]
    digest = hashlib.md5(b"".join(part[40:] for part in written)).hexdigest()
    assert written[0][:32].decode() == digest.upper()

    put_jpeg("a.jpg", main, *parts[1:])
    assert "its XMP was left out" in command("a.jpg", "b.jpg", "--keep", "xmp").stderr


@pytest.mark.parametrize(
    ("xmp", "cause"),
    [
        (packet(elements=f"<e:GPSLatitude>{SECRET}"), "not well-formed"),
        (b"<!DOCTYPE a [<!ENTITY b 'c'>]>" + packet(), "not well-formed"),
        (packet().decode().encode("utf-16"), "UTF-8"),
        (packet(elements="<a>" * 70 + "</a>" * 70), "nests more than 64"),
        (packet(" ".join(f'xmlns:n{i}="u"' for i in range(130))), "more than 128 namespaces"),
    ],
    ids=range(5),
)
def test_xmp_that_cannot_be_understood_is_left_out(command, xmp, cause):
    put_jpeg("a.jpg", XMP + xmp)
    command("a.jpg", "b.jpg", "--strict")
    assert cause in command("a.jpg", "b.jpg", "--keep", "xmp").stderr
    assert XMP not in Path("b.jpg").read_bytes()


def test_no_orient_keeps_the_tags_as_they_are(command, tagged):
    command(tagged, "b.jpg", "--keep", "exif,xmp", "--no-orient")
    (tags,) = tags_of("b.jpg")
    assert tags["IFD0:Orientation"] == tags["XMP-tiff:Orientation"] == 6


@pytest.mark.parametrize("keep", ["mtime", "exif,gps,xmp"])
@pytest.mark.parametrize(("dpi", "wanted"), [("96", 96), ("scale", 150)])
def test_every_resolution_in_the_file_agrees(command, tagged, keep, dpi, wanted):
    flags = "--ops", "crop:20x20,resize:50%", "--dpi", dpi, "--keep", keep, "--strict"
    for tags in in_every_format(command, tagged, *flags).values():
        found = [value for name, value in tags.items() if re.search(":[XY]Resolution", name)]
        found += [value * 0.0254 for name, value in tags.items() if "PixelsPerUnit" in name]
        assert len(found) >= 2
        assert found == pytest.approx([wanted] * len(found), abs=0.02)


def test_each_variant_keeps_the_printed_size(command, tagged):
    variants = "--variant", "s=resize:10x15", "--variant", "t=rotate:90,resize:30x40"
    command(tagged, "out/", *variants, "--dpi", "scale", "--draft")
    assert [Image.open(f"out/{name}/a.jpg").info["dpi"] for name in "st"] == [(75, 75), (150, 300)]
    assert "PNM can't keep the resolution" in command(tagged, "b.pnm", "--dpi", "72").stderr


def test_mtime_is_kept_and_the_journal_still_counts(command, tagged):
    Path("in").mkdir()
    shutil.copy(tagged, "in")
    Path("in/a.txt").touch()
    then = 1_500_000_000_123_456_789
    for name in "in/a.jpg", "in/a.txt":
        os.utime(name, ns=(then, then))
    options = {"keep": ["xmp", "mtime"], "copy": "txt", "resume": True}
    for status in "ok", "unchanged":
        assert {each.status for each in imgpipe.run("in", "out", **options).files} == {status}
        assert [Path(f"out/a.{kind}").stat().st_mtime_ns for kind in ("jpg", "txt")] == [then] * 2
    command("in", "out", "--strict")
    assert Path("out/a.jpg").stat().st_mtime_ns > then


@pytest.mark.parametrize("words", ["--keep exif,all", "--keep ex", "--dpi 0", "--chroma 421"])
def test_a_wrong_value_is_refused(command, tagged, words):
    assert "must be" in command(tagged, "b.jpg", *words.split(), status=2).stderr
