// The server's marks, kept in place while the text changes, and how they are drawn.
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import { element } from "./dom.js";

/** Its value is a reply about exactly the present text. */
export const receive = StateEffect.define();

export const marks = StateField.define({
  create: () => [],
  update(value, transaction) {
    if (transaction.docChanged) value = value.flatMap((mark) => moved(mark, transaction.changes));
    for (const effect of transaction.effects) {
      if (effect.is(receive)) value = merged(value, effect.value);
    }
    return value;
  },
  provide: (field) => [
    // Tints are drawn around the rest, so that they split no word.
    EditorView.outerDecorations.from(field, (all) => Decoration.set(all.filter(isTint).flatMap(drawn), true)),
    EditorView.decorations.from(field, (all) => Decoration.set(all.filter((mark) => !isTint(mark)).flatMap(drawn), true)),
  ],
});

/** Headings, and the markup that is not scored. */
export const typography = StateField.define({
  create: () => Decoration.none,
  update(value, transaction) {
    const reply = transaction.effects.find((effect) => effect.is(receive))?.value;
    if (!reply?.headings) return value.map(transaction.changes);
    const styled = (spans, style) =>
      spans.filter(([from, to]) => from < to).map(([from, to]) => Decoration.mark(style).range(from, to));
    const headings = styled(reply.headings, { class: "heading", inclusiveEnd: true });
    return Decoration.set([...headings, ...styled(reply.markup, { class: "markup" })], true);
  },
  provide: (field) => EditorView.outerDecorations.from(field),
});

export const overlap = (one, other) => one.from < other.to && other.from < one.to;

const isTint = (mark) => mark.long;

/** An edited word or phrase loses its mark. A sentence keeps it until the reply, so as not to flicker. */
function moved(mark, changes) {
  const from = changes.mapPos(mark.from, 1);
  const to = changes.mapPos(mark.to, -1);
  let isEdited = false;
  changes.iterChangedRanges((start, end) => (isEdited ||= overlap(mark, { from: start, to: end })));
  if (from >= to || (isEdited && !mark.long && mark.kind !== "sentence")) return [];
  return [{ ...mark, from, to, replaceable: mark.replaceable && !isEdited }];
}

function merged(old, reply) {
  const fresh = reply.marks.filter((mark) => mark.from < mark.to);
  if (!reply.covered) return fresh;
  const isCovered = (mark) => reply.covered.some(([from, to]) => overlap(mark, { from, to }));
  return [...old.filter((mark) => !isCovered(mark) || reply.skippedRules.includes(mark.rule)), ...fresh];
}

function drawn(mark) {
  if (mark.kind === "sentence") return Decoration.widget({ widget: new Badge(mark.letter), side: 1 }).range(mark.to);
  if (mark.rule === "hard-word") return []; // the word's own mark shows it
  let style = mark.long ? "stretch" : "phrase";
  if (mark.kind === "word") style = `word shade${mark.shade}`;
  return Decoration.mark({ class: style }).range(mark.from, mark.to);
}

class Badge extends WidgetType {
  constructor(letter) {
    super();
    this.letter = letter;
  }

  eq(other) {
    return other.letter === this.letter;
  }

  toDOM() {
    const badge = element("span", "badge");
    badge.dataset.letter = this.letter;
    badge.title = `This sentence is ${this.letter}, above the reader.`;
    return badge;
  }
}
