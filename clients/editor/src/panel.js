// Everything around the text: the verdict, the figures, the findings and the known words.
import { actionsFor } from "./advice.js";
import { goTo } from "./card.js";
import { button, byId, element } from "./dom.js";
import { marks } from "./marks.js";

const FINDINGS_SHOWN = 25;
const LONGEST_QUOTE = 70;

/** `summary` is null for a text with no words. */
export function showSummary(summary, reader) {
  let tone = "";
  if (summary?.letter) tone = summary.above ? "bad" : "good";
  byId("verdict").className = `verdict ${tone}`;
  const verdict = summary ? summary.verdict || "This text has no level." : "Write something, and its level shows here.";
  // A screen reader says it again whenever it is set.
  if (byId("verdict-text").textContent !== verdict) byId("verdict-text").textContent = verdict;
  const steps = [...byId("scale").children];
  const readerStep = steps.findIndex((step) => step.textContent === reader);
  steps.forEach((step, index) => {
    step.classList.toggle("reached", index <= readerStep);
    step.classList.toggle("reader", index === readerStep);
    step.classList.toggle("this", step.textContent === summary?.letter);
  });
  byId("figures").replaceChildren(...(summary?.figures ?? []).map(figure));
  byId("warnings").replaceChildren(...(summary?.warnings ?? []).map((warning) => element("p", "problem", warning)));
}

function figure({ name, meaning, value }) {
  const made = element("div", "", element("dt", "", name), element("dd", "", value));
  made.title = meaning;
  return made;
}

/** The weightiest first, with repeats listed once. */
export function showFindings(view, shown = FINDINGS_SHOWN) {
  const findings = view.state.field(marks).filter((mark) => mark.kind === "finding");
  findings.sort((one, other) => other.weight - one.weight || one.from - other.from);
  const repeats = new Map();
  for (const finding of findings) {
    const key = `${finding.quote}\n${finding.message}`.toLowerCase();
    if (!repeats.has(key)) repeats.set(key, []);
    repeats.get(key).push(finding);
  }
  const list = byId("findings");
  const focused = [...list.querySelectorAll("button")].indexOf(document.activeElement);
  list.replaceChildren(...[...repeats.values()].slice(0, shown).map((same) => entry(view, same)));
  list.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
  byId("count").textContent = findings.length || "";
  byId("no-findings").hidden = findings.length > 0;
  byId("more").hidden = repeats.size <= shown;
  byId("more").onclick = () => showFindings(view, shown + 4 * FINDINGS_SHOWN);
}

function entry(view, same) {
  const [first] = same;
  const letters = [...first.quote];
  const quote = letters.length > LONGEST_QUOTE ? `${letters.slice(0, LONGEST_QUOTE).join("").replace(/\s\S*$/, "")}…` : first.quote;
  const goToNext = () => goTo(view, same.find((mark) => mark.from > view.state.selection.main.head) ?? first);
  const item = element("li", "", button("quote", quote, goToNext));
  if (same.length > 1) item.append(element("span", "times", `${same.length} times`));
  item.append(element("p", "", first.message), actionsFor(view, first));
  return item;
}

export function showKnownWords(words, remove) {
  const chip = (word) => {
    const made = button("chip", word, () => remove(word));
    made.ariaLabel = `Remove ${word} from the known words`;
    return element("li", "", made);
  };
  byId("known").hidden = !words.length;
  byId("known-words").replaceChildren(...words.map(chip));
}

/** One notice for each topic. `actions` has a function for each button's label. */
export function showNotice(topic, message, actions = { Dismiss: () => clearNotice(topic) }) {
  const sentence = /[.?]$/.test(message) ? message : `${message}.`;
  if (byId(`notice-${topic}`)?.firstChild.textContent === sentence) return;
  clearNotice(topic);
  const buttons = Object.entries(actions).map(([label, action]) => button("", label, action));
  const notice = element("div", "problem notice", element("p", "", sentence), ...buttons);
  notice.id = `notice-${topic}`;
  byId("notices").append(notice);
}

export function clearNotice(topic) {
  byId(`notice-${topic}`)?.remove();
}
