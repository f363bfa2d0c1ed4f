"""The page of imgpipe diff --out, in headless Chromium. Screenshots go to BUILD/screenshots."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from pictures import HOSTILE_NAMES, changed, noise, png, put, put_pair

RED, GREEN, BROWN = (255, 0, 0), (10, 200, 30), (150, 90, 20)
LOADED = "[...document.images].every((image) => image.naturalWidth && image.style.transform)"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))


@pytest.fixture
def show(browser, build, command, request):
    """Compares e and a, and opens the page. It must raise no error and fetch nothing else."""
    page = browser.new_page(viewport={"width": 1400, "height": 800}, offline=True)
    folder = Path("moved elsewhere").absolute()
    troubles = []
    for event in "pageerror", "dialog", "requestfailed":
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda r: r.url.startswith(folder.as_uri()) or troubles.append(r))

    def run(*flags, status=1):
        command("diff", "e", "a", "--out=out", *flags, status=status)
        Path("out").rename(folder)
        shutil.rmtree("e")
        shutil.rmtree("a")
        page.goto((folder / "index.html").as_uri())
        return page

    yield run
    page.screenshot(path=build / "screenshots" / f"{request.node.name}.png")
    page.close()
    assert not troubles


def flat(colour, height=300, width=400):
    return np.full((height, width, len(colour)), colour, np.uint8)


def seen(page, pane=0):
    """The pixels on the screen."""
    page.wait_for_function(LOADED)
    shot = page.screenshot(clip=page.locator(".pane").nth(pane).bounding_box())
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"))


def area(pixels, colour):
    return (pixels == colour).all(axis=2).sum()


def press(page, name):
    page.locator("#tools").get_by_role("button", name=name, exact=True).click()


def names(page):
    return page.locator("#list .name").evaluate_all("(all) => all.map((each) => each.textContent)")


def test_failures_come_first_and_show_what_there_is(show):
    pixels = noise()
    put_pair("a-same.png", pixels, pixels)
    put_pair("b-near.png", pixels, changed(pixels))
    put_pair("z10-size.png", pixels, noise(25, 28))
    put_pair("z9-missing.png", pixels, None)
    put("a/z8-broken.png", b"")
    page = show("--tolerance=1")
    expect(page.locator("h1")).to_have_text("3 failed, 2 passed")
    assert names(page) == [
        "z8-broken.png",
        "z9-missing.png",
        "z10-size.png",
        "b-near.png",
        "a-same.png",
    ]
    expect(page.locator("#cause")).to_contain_text("the file is empty")
    for labels in ["expected"], ["expected", "actual", "difference"], []:
        page.keyboard.press("ArrowDown")
        expect(page.locator(".label")).to_have_text(labels)
        page.wait_for_function(LOADED)
    expect(page.locator("#figures")).to_contain_text("Largest error1PSNR80.68 dB")
    page.get_by_text("z10-size.png").click()
    page.reload()
    expect(page.locator("h2")).to_have_text("z10-size.png")


def test_one_pixel_of_a_large_picture_is_easy_to_find(show, root):
    photo = Image.open(root / "images/input/landscape.jpg").resize((1920, 1080))
    expected, actual = np.array(photo), np.array(photo)
    expected[700, 1300], actual[700, 1300] = GREEN, BROWN
    put_pair("photo.png", expected, actual)
    page = show("--ignore=400x100:50:50")
    thumbnail = seen(page, 2).astype(int)
    assert (thumbnail[..., 2] - thumbnail[..., 0] > 120).sum() > 50

    press(page, "Zoom to the change")
    for pane, colour in enumerate([GREEN, BROWN, RED]):
        assert area(seen(page, pane), colour) == 24 * 24
    page.locator(".pane").nth(1).hover()
    expect(page.locator("#place")).to_have_text("x=1300 y=700")


def test_the_wheel_zooms_about_the_pointer_and_dragging_moves(show):
    put_pair("x.png", flat(GREEN), flat(BROWN))
    page = show()
    press(page, "Difference")
    assert area(seen(page), RED)
    fitted = page.locator("#scale").text_content()
    page.mouse.move(700, 400)
    place = page.locator("#place").text_content()
    page.mouse.wheel(0, -200)
    expect(page.locator("#scale")).not_to_have_text(fitted)
    page.mouse.move(700, 400)
    expect(page.locator("#place")).to_have_text(place)
    page.mouse.down()
    page.mouse.move(800, 450)
    page.mouse.up()
    expect(page.locator("#place")).to_have_text(place)
    page.keyboard.press("0")
    expect(page.locator("#scale")).to_have_text(fitted)


def test_the_slider_uncovers_one_picture_and_hides_the_other(show):
    put_pair("x.png", flat(GREEN), flat((0, 0, 0, 0)))
    page = show()
    press(page, "Slider")
    shown = {}
    for value in 0, 100, 50:
        page.locator("#slider").fill(str(value))
        shown[value] = area(seen(page), GREEN)
    assert shown[0] == 0, "the expected picture shows through the transparent one"
    assert shown[50] == pytest.approx(shown[100] / 2, rel=0.02) and shown[100] >= 400 * 300


def test_blink_shows_each_picture_in_turn(show):
    put_pair("x.png", flat(GREEN), flat(BROWN))
    page = show()
    press(page, "Blink")
    for time, shown, hidden in (200, GREEN, BROWN), (700, BROWN, GREEN), (1200, GREEN, BROWN):
        page.evaluate(
            "(time) => { const [blink] = document.getAnimations();"
            " blink.pause(); blink.currentTime = time; }",
            time,
        )
        pixels = seen(page)
        assert area(pixels, shown) >= 400 * 300 and not area(pixels, hidden)


def test_names_stay_text(show):
    for name in HOSTILE_NAMES:
        put_pair(name, noise(), changed(noise()))
    page = show()
    assert sorted(names(page)) == sorted(HOSTILE_NAMES.values())
    for name in names(page):
        assert page.locator("h2").text_content() == name
        page.wait_for_function(LOADED)
        assert page.locator("img").count() == 3
        page.keyboard.press("ArrowDown")


def test_shows_the_rules_of_each_pair_and_what_was_skipped(show):
    put_pair("x.png", flat(GREEN), flat(BROWN))
    put_pair("y.png", flat(GREEN), flat(GREEN))
    put("a/logo.svg", b"<svg/>")
    rule = "x.png\t--tolerance 1.5 --allow 2% --ignore 100x900:20:30 # </script><img src=x> é"
    put("<b>.txt", f"{rule}\ngone.png --allow 1\ny.png --ignore 1x1:400:0".encode())
    page = show("--rules=<b>.txt")
    page.wait_for_function(LOADED)
    expect(page.locator("h1")).to_have_text("1 failed, 1 passed, 1 skipped")
    expect(page.locator("#run-warnings")).to_contain_text("<b>.txt:2: the rule matches no image")
    expect(page.locator("#terms")).to_have_text("Tolerance1.5Allowed pixels2%Ignored100x900:20:30")
    assert page.locator("#rules").text_content() == f"<b>.txt:1: {rule}"
    for pane in page.locator(".pane").all():
        image, box = pane.locator("img").bounding_box(), pane.locator(".box").bounding_box()
        place = box["x"] - image["x"], box["y"] - image["y"], box["width"], box["height"]
        scale = image["width"] / 400
        assert [each / scale for each in place] == pytest.approx([20, 30, 100, 270], abs=0.5)
    for warning in "does not read .svg", "<b>.txt:3: the box 1x1:400:0 lies outside":
        page.keyboard.press("ArrowDown")
        expect(page.locator("#warnings")).to_contain_text(warning)


def mark_a_box(page):
    page.wait_for_function(LOADED)
    image = page.locator("img").first.bounding_box()
    scale = image["width"] / 30
    page.keyboard.down("Shift")
    page.mouse.move(image["x"] + 6.5 * scale, image["y"] + 4.5 * scale)
    page.mouse.down()
    page.mouse.move(image["x"] + 4.5 * scale, image["y"] + 3.5 * scale)
    page.mouse.up()
    page.keyboard.up("Shift")
    return page.locator("#new-rule").input_value()


def test_a_marked_box_becomes_a_rule_that_works(show, command):
    def put_all():
        for name in *HOSTILE_NAMES, "#a --b[c].png":
            put_pair(name, noise(), changed(noise()))

    put_all()
    page, rules = show(), []
    for _ in names(page):
        rules.append(mark_a_box(page))
        page.keyboard.press("ArrowDown")
    assert all(rule.endswith(" --ignore 3x2:4:3") for rule in rules)
    put_all()
    command("diff", "e", "a", "--rules=-", "--strict", input="\n".join(rules))


def test_a_box_on_the_first_page_is_for_that_page_alone(show):
    for folder, first in ("e", noise()), ("a", changed(noise())):
        Path(folder).mkdir()
        Image.fromarray(first).save(
            f"{folder}/x.tif", append_images=[Image.fromarray(noise())], save_all=True
        )
    assert mark_a_box(show()) == "x.tif --page 1 --ignore 3x2:4:3"


def test_an_update_is_told_from_a_failure(show):
    put_pair("x.png", flat(GREEN), flat(BROWN))
    page = show("--update", status=0)
    expect(page.locator("h1")).to_have_text("0 failed, 0 passed, 1 updated")
    assert area(seen(page), GREEN)


def test_5000_pairs(show):
    files = png(noise(8, 8)), png(changed(noise(8, 8)))
    for i in range(5000):
        put(f"e/{i % 7}/shot-{i}.png", files[0])
        put(f"a/{i % 7}/shot-{i}.png", files[i % 2])
    page = show()
    expect(page.locator("h1")).to_have_text("2,500 failed, 2,500 passed")
    tags = page.locator("#list .name + span").all_text_contents()
    assert tags == ["different"] * 2500 + ["same"] * 2500
    assert page.locator("img").count() == 3

    page.locator("#list button").nth(2499).click()
    expect(page.locator("h2")).to_have_text("6/shot-4997.png")
    assert area(seen(page, 2), RED)
    page.locator("#filter").fill("shot-432 different")
    assert sorted(name[-8:-4] for name in names(page)) == [str(i) for i in range(4321, 4330, 2)]
    page.keyboard.press("ArrowDown")
    expect(page.locator("h2")).to_have_text(names(page)[0])
    page.locator("#filter").fill("")
    assert len(names(page)) == 5000
