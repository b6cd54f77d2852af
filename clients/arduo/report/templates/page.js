"use strict";
// Without this script, a mark's `title` is its tip, and the list of findings links to the marks.

const MARGIN = 8;
const tip = Object.assign(document.createElement("div"), { id: "tip", role: "tooltip", hidden: true });
document.querySelector("main").append(tip);
let explained = null;
let pointedAt = null;

function hideTip() {
  tip.hidden = true;
  explained?.removeAttribute("aria-describedby");
  explained = null;
}

// Below the mark's line that is at the height `y`, or above it where there is no room.
function showTip(mark, y) {
  hideTip();
  explained = mark;
  mark.setAttribute("aria-describedby", tip.id);
  const phrase = mark.parentElement.closest(".phrase");
  tip.textContent = (phrase ? phrase.dataset.tip + "\n" : "") + mark.dataset.tip;
  tip.style.left = "0";
  tip.hidden = false;
  const lines = [...mark.getClientRects()];
  const line = lines.find((one) => one.bottom >= y) ?? lines.at(-1);
  const screen = document.documentElement;
  const left = Math.min(line.left, screen.clientWidth - tip.offsetWidth - MARGIN);
  const fitsBelow = line.bottom + tip.offsetHeight + MARGIN <= screen.clientHeight;
  const top = fitsBelow ? line.bottom : line.top - tip.offsetHeight;
  tip.style.left = `${scrollX + Math.max(MARGIN, left)}px`;
  tip.style.top = `${scrollY + Math.max(MARGIN, top)}px`;
}

function followPointer(event) {
  const mark = event.target.closest?.("[data-tip]");
  if (mark === pointedAt || tip.contains(event.target)) return;
  pointedAt = mark;
  if (mark) showTip(mark, event.clientY);
  else hideTip();
}

// A text is one Tab stop, and the arrow keys move it from mark to mark.
for (const prose of document.querySelectorAll(".prose")) {
  const marks = [...prose.querySelectorAll("[title]")];
  if (!marks.length) continue;
  for (const mark of marks) {
    mark.dataset.tip = mark.title;
    mark.removeAttribute("title");
    mark.tabIndex = -1;
  }
  let stop = marks[0];
  stop.tabIndex = 0;
  prose.parentElement.querySelector(".keys").hidden = false;
  prose.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    stop = target;
    stop.tabIndex = 0;
    // A click gives focus too, but then the tip goes by the pointer.
    if (!target.matches(":focus-visible")) return;
    target.scrollIntoView({ block: "nearest" });
    showTip(target, Infinity);
  });
  prose.addEventListener("focusout", ({ target }) => {
    if (target === explained) hideTip();
  });
  prose.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const at = marks.indexOf(stop);
    const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: marks.length - 1 }[event.key];
    if (!marks[next]) return;
    event.preventDefault();
    marks[next].focus({ focusVisible: true });
  });
}

document.addEventListener("pointermove", followPointer);
document.addEventListener("pointerdown", followPointer);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") hideTip();
});
addEventListener("resize", hideTip);

// A table is a Tab stop only while it has to be scrolled.
const tables = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
document.querySelectorAll(".scrolls").forEach((table) => tables.observe(table));

// For browsers that lack the style sheet's ::details-content.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  closed.forEach((details) => (details.open = true));
  const restore = () => closed.forEach((details) => (details.open = false));
  addEventListener("afterprint", restore, { once: true });
});
