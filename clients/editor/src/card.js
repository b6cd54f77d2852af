// The card that explains the marks at one place. A click or a key opens it, and typing closes it.
import { StateEffect, StateField } from "@codemirror/state";
import { EditorView, keymap, showTooltip } from "@codemirror/view";
import { actionsFor } from "./advice.js";
import { element } from "./dom.js";
import { marks, overlap, receive } from "./marks.js";

const openAt = StateEffect.define();

/** The open card's position, or null. */
const position = StateField.define({
  create: () => null,
  update(value, transaction) {
    const opening = transaction.effects.find((effect) => effect.is(openAt));
    if (opening) return opening.value;
    return transaction.docChanged || transaction.selection ? null : value;
  },
});

const tooltip = showTooltip.compute([position], (state) => {
  const pos = state.field(position);
  return pos === null ? null : { pos, create: (view) => cardAt(view, pos) };
});

/** The narrowest first. A hard word is left out if it has a finding, which says more. */
function marksAt(state, at) {
  const here = state.field(marks).filter((mark) => mark.kind !== "sentence" && mark.from <= at && at <= mark.to);
  const isSpokenFor = (word) => here.some((mark) => mark.rule === "hard-word" && overlap(mark, word));
  return here
    .filter((mark) => mark.kind === "finding" || !isSpokenFor(mark))
    .sort((one, other) => one.to - one.from - (other.to - other.from));
}

function messageOf(state, mark) {
  return mark.message ?? `"${state.sliceDoc(mark.from, mark.to)}" is ${mark.letter} here, above the reader.`;
}

function cardAt(view, at) {
  const dom = element("div", "card");
  dom.role = "group";
  dom.ariaLabel = "Advice";
  dom.addEventListener("keydown", (event) => event.key === "Escape" && close(view));
  const fill = () => {
    const focused = [...dom.querySelectorAll("button")].indexOf(document.activeElement);
    const part = (mark) => element("div", "", element("p", "", messageOf(view.state, mark)), actionsFor(view, mark));
    dom.replaceChildren(...marksAt(view.state, at).map(part));
    dom.hidden = !dom.childElementCount;
    if (focused >= 0) (dom.querySelectorAll("button")[focused] ?? view.contentDOM).focus();
  };
  fill();
  const hasReply = (transaction) => transaction.effects.some((effect) => effect.is(receive));
  return { dom, offset: { x: -12, y: 6 }, update: (update) => update.transactions.some(hasReply) && fill() };
}

export function close(view) {
  if (view.state.field(position) === null) return false;
  view.dispatch({ effects: openAt.of(null) });
  view.focus();
  return true;
}

/** Puts the cursor at a mark, and opens its card. */
export function goTo(view, mark) {
  const said = marksAt(view.state, mark.from).map((each) => messageOf(view.state, each));
  view.dispatch({
    selection: { anchor: mark.from },
    effects: [
      openAt.of(mark.from),
      EditorView.scrollIntoView(mark.from, { yMargin: innerHeight / 3 }),
      EditorView.announce.of(said.join(" ")),
    ],
  });
  view.focus();
}

/** `direction` is 1 or -1. It goes round at either end. */
function step(view, direction) {
  const { head } = view.state.selection.main;
  const ordered = view.state.field(marks).filter((mark) => mark.kind !== "sentence");
  ordered.sort((one, other) => direction * (one.from - other.from));
  const least = view.state.field(position) === null ? 0 : 1;
  const next = ordered.find((mark) => direction * (mark.from - head) >= least) ?? ordered[0];
  if (next) goTo(view, next);
  return true;
}

function openAtCursor(view) {
  const { head, empty } = view.state.selection.main;
  if (!empty || !marksAt(view.state, head).length) return false;
  const said = marksAt(view.state, head).map((mark) => messageOf(view.state, mark));
  view.dispatch({ effects: [openAt.of(head), EditorView.announce.of(said.join(" "))] });
  return true;
}

export const card = [
  position,
  tooltip,
  EditorView.domEventHandlers({
    click(event, view) {
      // The release of a press may land on a redrawn mark, so the event's own target will not do.
      if (document.elementFromPoint(event.clientX, event.clientY)?.closest(".word, .phrase, .stretch")) openAtCursor(view);
    },
  }),
  keymap.of([
    { key: "F8", run: (view) => step(view, 1), shift: (view) => step(view, -1) },
    { key: "Mod-.", run: (view) => (view.state.field(position) === null && openAtCursor(view)) || step(view, 1) },
    { key: "Escape", run: close },
  ]),
];
