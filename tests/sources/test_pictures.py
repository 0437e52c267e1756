"""Pictures as phones and designers save them. All become upright sRGB, with no location."""

import io
import json

import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from support.research import SMALL, ask, colours, encoded, installed, opened, painter, swatch, write

pillow_heif.register_heif_opener()

CORNERS = [(200, 40, 40), (40, 160, 60), (40, 60, 200), (230, 200, 60)]
MAGENTA = (255, 0, 255)
PLACE = "Velm harbour"
# How a camera stores an upright picture under each orientation tag.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def quarters(fills=CORNERS, mode="RGB"):
    """No turn or flip leaves this picture as it was."""
    image = Image.new(mode, (2, 2))
    image.putdata(fills)
    return image.resize((96, 64), Image.Resampling.NEAREST)


def assert_quarters(image, expected=CORNERS, within=8):
    assert image.size == (96, 64)
    image = image.convert("RGBA")
    found = [image.getpixel((x, y))[: len(expected[0])] for y in (16, 48) for x in (24, 72)]
    assert found == [pytest.approx(colour, abs=within) for colour in expected]


def from_camera(orientation, kind="JPEG"):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (12.0, 34.0, 56.0), ExifTags.GPS.GPSMapDatum: PLACE}
    stored = quarters().transpose(STORED[orientation]) if orientation in STORED else quarters()
    return encoded(stored, kind, exif=exif.tobytes())


def imported(veduta, data, name="picture"):
    [picture] = veduta.json("start", "A poster", "-i", write(veduta.folder / name, data))["evidence"]
    return Image.open(picture["path"])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_phone_photo_is_edited_upright_under_its_mask(veduta, serve, orientation):
    server, flags = painter(serve, MAGENTA)
    photo = write(veduta.folder / "photo.jpg", from_camera(orientation))
    mask = write(veduta.folder / "mask.png", encoded(quarters([0, 255, 0, 0], "L")))
    manifest = veduta.json("edit", photo, "make it magenta", "--mask", mask, "--json", *flags)
    assert_quarters(Image.open(manifest["images"][0]["path"]), [CORNERS[0], MAGENTA, *CORNERS[2:]])
    sent = {name: data for name, _, _, data in server.requests[0].parts}
    assert not opened(sent["image"]).getexif()
    # The hole in the mask that the painter gets lies over the green quarter of the picture that it gets.
    left, top, right, bottom = opened(sent["mask"]).getchannel("A").point(lambda alpha: alpha < 128).getbbox()
    under = opened(sent["image"]).convert("RGB").getpixel(((left + right) // 2, (top + bottom) // 2))
    assert under == pytest.approx(CORNERS[1], abs=8)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "HEIF"])
def test_other_formats_are_turned_upright_too(veduta, kind):
    assert_quarters(imported(veduta, from_camera(6, kind)))


def png_with_place():
    text = PngImagePlugin.PngInfo()
    text.add_text("Location", PLACE)
    return encoded(quarters(), pnginfo=text)


LOCATED = {
    "exif": lambda: from_camera(1),
    "heic": lambda: from_camera(1, "HEIF"),
    "xmp": lambda: encoded(quarters(), "JPEG", xmp=f"<x:xmpmeta>{PLACE}</x:xmpmeta>".encode()),
    "comment": lambda: encoded(quarters(), "JPEG", comment=PLACE),
    # Tools that strip a motion photo's EXIF leave the clip after it, which has a location of its own.
    "motion photo": lambda: encoded(quarters(), "JPEG") + b"\0\0\0\x18ftypmp42\xa9xyz" + PLACE.encode(),
    "png text": png_with_place,
}


@pytest.mark.parametrize("photo", LOCATED.values(), ids=LOCATED)
def test_a_location_is_neither_stored_nor_sent_nor_delivered(veduta, serve, photo):
    server, flags = painter(serve)
    assert PLACE.encode() in photo()
    file = write(veduta.folder / "photo", photo())
    veduta("edit", file, "add a hat", "--region", "0,0,48,32", *flags)
    veduta("make", "a fox like this", "-i", file, *SMALL, *flags)
    kept = [file for name in ("home", "veduta-out") for file in (veduta.folder / name).rglob("*.*")]
    assert len(server.requests) >= 2 and kept
    assert not any(PLACE.encode() in request.body for request in server.requests)
    assert [file.name for file in kept if PLACE.encode() in file.read_bytes()] == []


SAVED = {
    "progressive.jpg": lambda: encoded(quarters(), "JPEG", progressive=True),
    "cmyk with no profile.jpg": lambda: encoded(quarters().convert("CMYK"), "JPEG", quality=95),
    "cmyk with no profile.tif": lambda: encoded(quarters().convert("CMYK"), "TIFF"),
    "palette.png": lambda: encoded(quarters().quantize(4)),
    "animated.gif": lambda: encoded(
        quarters(), "GIF", append_images=[quarters(CORNERS[::-1])], save_all=True
    ),
    "lzw.tif": lambda: encoded(quarters(), "TIFF", compression="tiff_lzw"),
    "lossy.webp": lambda: encoded(quarters(), "WEBP"),
    "iphone.heic": lambda: encoded(quarters(), "HEIF", quality=90),
    "heic renamed.jpg": lambda: encoded(quarters(), "HEIF", quality=90),
    "webp renamed.png": lambda: encoded(quarters(), "WEBP"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_picture_is_read_by_its_content(veduta, name):
    image = imported(veduta, SAVED[name](), name)
    assert image.mode in ("RGB", "RGBA")
    assert_quarters(image)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_and_not_clipped(veduta, kind):
    deep = quarters([0, 0x4040, 0x8080, 0xFFFF], "I").convert("I;16")
    assert_quarters(imported(veduta, encoded(deep, kind)), [(grey,) * 3 for grey in (0, 64, 128, 255)], 0)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "TIFF", "WEBP", "HEIF"])
def test_transparency_is_kept(veduta, kind):
    cut_out = quarters([(*CORNERS[0], 0), *((*colour, 255) for colour in CORNERS[1:])], "RGBA")
    alpha = imported(veduta, encoded(cut_out, kind)).convert("RGBA").getchannel("A")
    assert_quarters(alpha, [(0,), (255,), (255,), (255,)], 2)


@pytest.mark.parametrize(
    ("profile", "mode", "kind"),
    [
        *(("a98", "RGB", kind) for kind in ("JPEG", "PNG", "TIFF", "WEBP", "HEIF")),
        ("rommrgb", "RGB", "PNG"),
        ("default_cmyk", "CMYK", "JPEG"),
        ("default_cmyk", "CMYK", "TIFF"),
    ],
)
def test_a_colour_profile_is_applied_as_littlecms_applies_it(veduta, profile, mode, kind):
    profile = installed(f"/usr/share/color/icc/ghostscript/{profile}.icc", "libgs-common").read_bytes()
    image = quarters().convert(mode)
    seen = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), 0, "RGB")
    expected = [seen.getpixel((x, y)) for y in (16, 48) for x in (24, 72)]
    assert expected != [pytest.approx(colour, abs=12) for colour in CORNERS]
    assert_quarters(imported(veduta, encoded(image, kind, icc_profile=profile)), expected, 12)


def test_fifty_megapixels_are_kept_for_an_edit_and_shrunk_for_the_painter(veduta, serve):
    server, flags = painter(serve, MAGENTA)
    photo = write(veduta.folder / "photo.jpg", swatch(CORNERS[2], (8160, 6144), "JPEG"))
    done = veduta("edit", photo, "add a hat", "--region", "100,100,600,400", "--json", *flags)
    assert Image.open(json.loads(done.stdout)["images"][0]["path"]).size == (8160, 6144)
    [sent] = [data for name, _, _, data in server.requests[0].parts if name == "image"]
    assert max(opened(sent).size) <= 2048


UNUSABLE = {
    "photo.avif": (lambda: encoded(quarters(), "AVIF"), "AVIF"),
    "avif renamed.jpg": (lambda: encoded(quarters(), "AVIF"), "AVIF"),
    "design.psd": (lambda: b"8BPS" + bytes(64), "Photoshop"),
    "cut short.jpg": (lambda: encoded(Image.effect_noise((96, 64), 60), "JPEG")[:2000], "cut short"),
    "saved page.png": (lambda: b"<!DOCTYPE html><html>403</html>", "web page"),
    "too large.png": (lambda: encoded(Image.new("1", (12000, 12000))), "120 megapixels"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_picture_that_cannot_be_used_is_named_before_any_spending(veduta, serve, name):
    server, flags = painter(serve)
    content, cause = UNUSABLE[name]
    done = veduta("make", "a fox like this", "-i", write(veduta.folder / name, content()), *flags)
    assert (done.returncode, server.requests) == (2, [])
    assert name in done.stderr and cause in done.stderr


def test_a_library_picture_that_cannot_be_used_is_named_and_another_is_taken(veduta, library):
    write(library / "heron 1.avif", encoded(quarters(), "AVIF"))
    write(library / "heron 2.png", swatch("blue"))
    answer = ask(veduta, "search_images", "--library", library, queries=["heron"])
    assert colours(answer) == [(0, 0, 255)]
    assert "heron 1.avif: it is AVIF" in answer["observation"]
    assert "PNG or JPEG" in answer["observation"]
