// What can be done about a mark: take a suggestion, or say that the reader knows the word.
import { isolateHistory } from "@codemirror/commands";
import { Facet } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { button, element } from "./dom.js";
import { marks, overlap } from "./marks.js";

/** The function that adds a word to those that the reader knows. */
export const knowWord = Facet.define({ combine: (values) => values[0] });

/** A row of buttons for a finding or a hard word. */
export function actionsFor(view, mark) {
  const row = element("div", "actions");
  const suggestions = mark.suggestions ?? [];
  if (mark.replaceable) {
    for (const suggestion of suggestions) {
      const take = button("suggestion", suggestion, () => replace(view, mark, suggestion));
      take.ariaLabel = `Replace with ${suggestion}`;
      row.append(take);
    }
  } else if (suggestions.length) {
    row.append(element("span", "try", `Try: ${suggestions.join(", ")}`));
  }
  const term = termOf(view.state, mark);
  if (term) {
    const known = button("plain", "Mark as known", () => view.state.facet(knowWord)(term));
    known.ariaLabel = `Mark as known: ${term}`;
    row.append(known);
  }
  return row;
}

function termOf(state, mark) {
  if (mark.kind === "word") return mark.lemma;
  if (mark.rule === "abbreviation" || mark.rule === "idiom") return mark.quote;
  if (mark.rule !== "hard-word") return null;
  return state.field(marks).find((other) => other.kind === "word" && overlap(mark, other))?.lemma;
}

function replace(view, mark, suggestion) {
  if (!view.state.field(marks).includes(mark)) return; // the text has changed under this button
  const { from, to } = mark;
  view.dispatch({
    changes: { from, to, insert: suggestion },
    selection: { anchor: from + suggestion.length },
    annotations: isolateHistory.of("full"),
    effects: EditorView.announce.of(`Replaced ${mark.quote}`),
    scrollIntoView: true,
  });
  view.focus();
}
