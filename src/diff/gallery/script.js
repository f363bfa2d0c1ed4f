// Shows `run`, which gallery.c writes. Names reach the page only as text nodes, and only the
// chosen pair's pictures are loaded.
"use strict";

const STATUSES = ["failed", "updated", "skipped", "ok"];
const ROW_HEIGHT = 28, ROWS_IN_GROUP = 100;
const MAX_SCALE = 64, CLOSE_SCALE = 24;

// For each mode, the panes and the pictures that lie on each other in them.
const MODES = {
  side: [["expected"], ["actual"], ["diff"]],
  slider: [["expected", "actual"]],
  blink: [["expected", "actual"]],
  diff: [["diff"]],
};

const byId = (id) => document.getElementById(id);
const stage = byId("stage");
const count = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// ---- Names ----

// One character of percent-encoded UTF-8, or else one byte.
const ENCODED = /%[CD].%[89AB].|%E.(?:%[89AB].){2}|%F.(?:%[89AB].){3}|%../g;
const UNPRINTABLE = /[\p{Cc}\p{Cn}\p{Bidi_Control}\p{Zl}\p{Zp}]/u;

// Bytes that are not printable UTF-8 are shown as \xNN, as the command shows them.
function decode(text) {
  return text.replace(ENCODED, (bytes) => {
    const escaped = bytes.toLowerCase().replaceAll("%", "\\x");
    try {
      const character = decodeURIComponent(bytes);
      return UNPRINTABLE.test(character) ? escaped : character;
    } catch {
      return escaped;
    }
  });
}

// The items of a list are parted by line feeds.
const itemsOf = (text) => (text ? text.split("%0A").map(decode) : []);

// A rule's pattern for this name alone. A character that can't be typed becomes wildcards.
function patternOf(pair) {
  const pattern = pair.name.replace(ENCODED, (bytes) => {
    const character = decode(bytes);
    return character.startsWith("\\x") ? "?*" : character.replace(/[\\"*?[]/, "\\$&");
  });
  return /^[#' ]|(^| )--| $/.test(pattern) ? `"${pattern}"` : pattern;
}

// ---- The viewer ----

// The point (x, y) of the pictures lies in the middle of each pane.
const view = { mode: "side", scale: 1, x: 0, y: 0, fits: true, width: 1, height: 1 };
let chosen = null;
let marked = null; // a box that was drawn on the chosen pair, as WxH:x:y

const hasBoth = (pair) => pair.expected && pair.actual;
const paneSize = () => stage.firstElementChild.getBoundingClientRect();

function fittingScale(pane) {
  return Math.min(pane.width / view.width, pane.height / view.height, MAX_SCALE);
}

function fit() {
  const row = { width: stage.clientWidth / stage.children.length, height: stage.clientHeight };
  const column = { width: stage.clientWidth, height: stage.clientHeight / stage.children.length };
  stage.classList.toggle("stacked", fittingScale(column) > fittingScale(row));
  const scale = fittingScale(paneSize());
  view.scale = scale > 2 ? Math.floor(scale) : scale; // large pixels should all have one size
  view.x = view.width / 2;
  view.y = view.height / 2;
}

function drawBoxes(boxes, left, top) {
  boxes.replaceChildren();
  for (const text of itemsOf(chosen.ignore).concat(marked ?? [])) {
    const [width, height, x, y] = text.split(/[x:]/).map(Number);
    if (x >= view.width || y >= view.height) continue;
    Object.assign(boxes.appendChild(element("div", "box")).style, {
      left: `${left + x * view.scale}px`,
      top: `${top + y * view.scale}px`,
      width: `${Math.min(width, view.width - x) * view.scale}px`,
      height: `${Math.min(height, view.height - y) * view.scale}px`,
    });
  }
}

function draw() {
  if (!stage.children.length) return;
  if (view.fits) fit();
  const pane = paneSize();
  const left = Math.round(pane.width / 2 - view.x * view.scale);
  const top = Math.round(pane.height / 2 - view.y * view.scale);
  for (const image of stage.querySelectorAll("img")) {
    image.style.transform = `translate(${left}px, ${top}px) scale(${view.scale})`;
    const right = pane.width - left - image.naturalWidth * view.scale;
    const bottom = pane.height - top - image.naturalHeight * view.scale;
    image.previousSibling.style.inset =
      [top, right, bottom, left].map((gap) => `${Math.max(Math.ceil(gap), 0)}px`).join(" ");
  }
  for (const boxes of stage.querySelectorAll(".boxes")) drawBoxes(boxes, left, top);
  stage.classList.toggle("enlarged", view.scale >= 1);
  byId("scale").value = `${Math.round(view.scale * 100)}%`;
}

function measure() {
  const images = [...stage.querySelectorAll("img")];
  view.width = Math.max(1, ...images.map((image) => image.naturalWidth));
  view.height = Math.max(1, ...images.map((image) => image.naturalHeight));
  draw();
}

function layer(kind) {
  const image = new Image();
  const label = element("span", "label", kind === "diff" ? "difference" : kind);
  image.alt = "";
  image.onload = measure;
  image.onerror = () => label.append(": the picture can't be loaded");
  image.src = `${chosen.stem}.${kind}.png`;
  return element("div", "layer", element("div", "ground"), image, element("div", "boxes"), label);
}

function showPictures() {
  const mode = hasBoth(chosen) ? view.mode : "side";
  const exists = (kind) => (kind === "diff" ? hasBoth(chosen) : chosen[kind]);
  const panes = MODES[mode].filter((kinds) => kinds.every(exists));
  stage.replaceChildren(...panes.map((kinds) => element("div", "pane", ...kinds.map(layer))));
  stage.classList.toggle("slider", mode === "slider");
  stage.classList.toggle("blink", mode === "blink");
  byId("viewer").hidden = !panes.length;
  byId("slider").hidden = mode !== "slider";
  byId("find").disabled = !chosen.box_width;
  for (const button of byId("modes").children) {
    button.setAttribute("aria-pressed", button.dataset.mode === mode);
    button.disabled = !hasBoth(chosen);
  }
  draw();
}

function moveTo(x, y, scale) {
  view.x = Math.min(Math.max(x, 0), view.width);
  view.y = Math.min(Math.max(y, 0), view.height);
  view.scale = scale;
  view.fits = false;
  draw();
}

// The point `fixed` of the pictures stays where it is.
function zoom(factor, fixed = view) {
  const least = Math.min(1, fittingScale(paneSize()));
  const scale = Math.min(Math.max(view.scale * factor, least), MAX_SCALE);
  const shrink = view.scale / scale;
  moveTo(fixed.x + (view.x - fixed.x) * shrink, fixed.y + (view.y - fixed.y) * shrink, scale);
}

function zoomToChange() {
  const pane = paneSize();
  const room = 0.9 * Math.min(pane.width / chosen.box_width, pane.height / chosen.box_height);
  const scale = Math.min(room > 1 ? Math.floor(room) : room, CLOSE_SCALE);
  moveTo(chosen.box_x + chosen.box_width / 2, chosen.box_y + chosen.box_height / 2, scale);
}

function pointOf(event) {
  const pane = event.target.closest(".pane")?.getBoundingClientRect();
  return pane && {
    x: view.x + (event.clientX - pane.left - pane.width / 2) / view.scale,
    y: view.y + (event.clientY - pane.top - pane.height / 2) / view.scale,
  };
}

// Marks the pixels from one point to another, and spells the rule that would ignore them.
function mark(from, to) {
  const span = (a, b, size) => {
    const [first, last] = [Math.min(a, b), Math.max(a, b)]
      .map((end) => Math.min(Math.max(Math.floor(end), 0), size - 1));
    return [first, last - first + 1];
  };
  const [x, width] = span(from.x, to.x, view.width), [y, height] = span(from.y, to.y, view.height);
  const page = chosen.pages > 1 ? ` --page ${chosen.page}` : "";
  marked = `${width}x${height}:${x}:${y}`;
  byId("new-rule").value = `${patternOf(chosen)}${page} --ignore ${marked}`;
  draw();
}

function watchPointer() {
  let last = null, corner = null;
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(2 ** Math.min(Math.max(-event.deltaY / 200, -1), 1), pointOf(event) ?? view);
  }, { passive: false });
  stage.onpointerdown = (event) => {
    event.target.setPointerCapture(event.pointerId);
    if (event.shiftKey) corner = pointOf(event);
    else last = event;
  };
  stage.onpointerup = stage.onpointercancel = () => {
    if (corner && marked) byId("new-rule").select();
    last = corner = null;
  };
  stage.onpointerleave = () => (byId("place").value = "");
  stage.onpointermove = (event) => {
    if (last) {
      moveTo(view.x - (event.clientX - last.clientX) / view.scale,
             view.y - (event.clientY - last.clientY) / view.scale, view.scale);
      last = event;
    }
    const at = pointOf(event);
    if (corner && at) mark(corner, at);
    const isInside = at && at.x >= 0 && at.y >= 0 && at.x < view.width && at.y < view.height;
    byId("place").value = isInside ? `x=${Math.floor(at.x)} y=${Math.floor(at.y)}` : "";
  };
}

// ---- One pair ----

function figuresOf(pair) {
  if (pair.width === undefined) return [];
  const box = `${pair.box_width}x${pair.box_height}:${pair.box_x}:${pair.box_y}`;
  // Rounded down, so that only equal pictures show 1.
  const ssim = pair.max_error ? Math.min(Math.floor(pair.ssim * 1e6), 999999) / 1e6 : 1;
  return [
    ["Page", pair.page > 1 && String(pair.page)],
    ["Size", `${pair.width}x${pair.height}`],
    ["Differing pixels", count(pair.differing_pixels)],
    ["Box", pair.box_width && box],
    ["Largest error", String(Number(pair.max_error.toFixed(4)))],
    ["PSNR", pair.psnr === undefined ? "infinite" : `${pair.psnr.toFixed(2)} dB`],
    ["SSIM", pair.ssim !== undefined && ssim.toFixed(6)],
  ].filter(([, value]) => value);
}

function termsOf(pair) {
  return [
    ["Tolerance", pair.tolerance && String(pair.tolerance)],
    ["Allowed pixels", pair.allow !== "0" && decode(pair.allow)],
    ["Ignored", itemsOf(pair.ignore).join(", ")],
  ].filter(([, value]) => value);
}

const ruleTexts = new Map(run.rules.map((rule) => [String(rule.line), rule.text]));

function ruleItem(line) {
  const text = ruleTexts.get(line).split("%09").map(decode).join("\t");
  return element("li", "", element("span", "", `${decode(run.rules_path)}:${line}: `), text);
}

function showFacts(id, facts) {
  byId(id).replaceChildren(...facts.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
}

function showWarnings(id, warnings) {
  byId(id).replaceChildren(...itemsOf(warnings).map((text) => element("li", "", text)));
}

function causeOf(pair) {
  if (pair.status === "ok" && pair.result === "same" && pair.ignore)
    return "The pictures are the same outside the ignored boxes.";
  if (pair.status === "ok")
    return pair.result === "same" ? "The pictures are the same." : "The differences are allowed.";
  return (pair.status === "updated" ? "Updated: " : "") + decode(pair.cause);
}

function choose(pair) {
  chosen?.row.removeAttribute("aria-current");
  chosen = pair;
  pair.row.setAttribute("aria-current", true);
  pair.row.scrollIntoView({ block: "nearest" });
  byId("name").textContent = pair.title;
  byId("cause").textContent = causeOf(pair);
  byId("cause").className = pair.status;
  showWarnings("warnings", pair.warnings);
  showFacts("figures", figuresOf(pair));
  showFacts("terms", termsOf(pair));
  byId("rules").replaceChildren(...itemsOf(pair.rules).map(ruleItem));
  byId("new-rule").value = "";
  marked = null;
  view.fits = true;
  showPictures();
}

// ---- The list ----

let listed = [];

// The address names the pair, so that a link to it can be passed on.
const anchorOf = (pair) => `#${pair.name.replaceAll(" ", "%20")}`;

function visit(pair) {
  choose(pair);
  location.replace(anchorOf(pair));
}

function followAddress() {
  const pair = run.pairs.find((each) => anchorOf(each) === location.hash) ?? run.pairs[0];
  if (pair && pair !== chosen) choose(pair);
}

function list() {
  const words = byId("filter").value.toLowerCase().split(" ");
  listed = run.pairs.filter((pair) => words.every((word) => pair.words.includes(word)));
  const groups = document.createDocumentFragment();
  for (let first = 0; first < listed.length; first += ROWS_IN_GROUP) {
    const rows = listed.slice(first, first + ROWS_IN_GROUP).map((pair) => pair.row);
    groups.appendChild(element("div", "", ...rows)).style.height = `${rows.length * ROW_HEIGHT}px`;
  }
  byId("list").replaceChildren(groups);
}

function preparePairs() {
  for (const pair of run.pairs) {
    const tag = pair.status === "updated" ? pair.status : pair.result;
    pair.title = decode(pair.name);
    pair.rank = 2 * STATUSES.indexOf(pair.status) + (pair.result === "same");
    pair.words = `${pair.title} ${pair.status} ${pair.result}`.toLowerCase();
    pair.row = element("button", "", element("span", "name", pair.title),
                       element("span", pair.status, tag));
    pair.row.title = pair.title;
    pair.row.onclick = () => visit(pair);
  }
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  run.pairs.sort((a, b) => a.rank - b.rank || byName(a.title, b.title));
}

function showVerdict() {
  const [failed, updated, skipped, ok] =
    STATUSES.map((status) => run.pairs.filter((pair) => pair.status === status).length);
  const left = run.total - failed - updated - ok;
  const parts = [`${count(failed)} failed`, `${count(ok)} passed`];
  if (updated) parts.push(`${count(updated)} updated`);
  if (skipped) parts.push(`${count(skipped)} skipped`);
  if (left) parts.unshift(`Interrupted: ${count(left)} not reached`);
  byId("verdict").textContent = parts.join(", ");
  byId("verdict").className = failed || left ? "failed" : "ok";
  byId("roots").textContent = `expected ${decode(run.expected)}    actual ${decode(run.actual)}`;
  showWarnings("run-warnings", run.warnings);
  document.title = `${parts.join(", ")} - imgpipe diff`;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    const next = listed[listed.indexOf(chosen) + step];
    if (next) visit(next);
  } else if (event.target !== byId("filter") && !byId("viewer").hidden) {
    const buttons = [...document.querySelectorAll("[data-key]")];
    buttons.find((button) => button.dataset.key === event.key)?.click();
  }
}

function watchControls() {
  for (const button of byId("modes").children)
    button.onclick = () => {
      view.mode = button.dataset.mode;
      showPictures();
    };
  for (const button of document.querySelectorAll("[data-key]"))
    button.title = `Key: ${button.dataset.key}`;
  byId("zoom-in").onclick = () => zoom(2);
  byId("zoom-out").onclick = () => zoom(1 / 2);
  byId("find").onclick = zoomToChange;
  byId("fit").onclick = () => {
    view.fits = true;
    draw();
  };
  byId("slider").oninput = () => stage.style.setProperty("--split", `${byId("slider").value}%`);
  byId("slider").oninput();
  byId("filter").oninput = list;
  document.onkeydown = onKey;
  window.onhashchange = followAddress;
  new ResizeObserver(draw).observe(stage);
}

preparePairs();
showVerdict();
list();
watchControls();
watchPointer();
followAddress();
