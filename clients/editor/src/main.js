// Puts the page together.
import { history, historyKeymap, insertNewline, standardKeymap, undo, undoDepth } from "@codemirror/commands";
import { EditorView, keymap, placeholder, tooltips } from "@codemirror/view";
import { knowWord } from "./advice.js";
import { card, close } from "./card.js";
import { byId } from "./dom.js";
import { EditedFile } from "./file.js";
import { marks, typography } from "./marks.js";
import { recall, remember } from "./memory.js";
import { clearNotice, showFindings, showKnownWords, showNotice, showSummary } from "./panel.js";
import { Scoring } from "./scoring.js";
import { call, signIn } from "./server.js";

const LOST = "Arduo has stopped. This browser keeps your text, and shows it when you run the same arduo edit command again.";

function start(opened) {
  const file = new EditedFile(opened);
  const settingsKey = `settings:${opened.key}`;
  const kept = recall(settingsKey);
  let known = kept?.known ?? [];
  let isLost = false;
  // The writer's choice holds until the command names another reader.
  byId("reader").value = kept?.givenReader === opened.reader ? kept.reader : opened.reader;

  const view = new EditorView({
    parent: byId("text"),
    doc: file.firstText,
    extensions: [
      EditorView.cspNonce.of(document.querySelector("meta[name=nonce]").content),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Your text", spellcheck: "false", autocapitalize: "sentences" }),
      EditorView.scrollMargins.of(() => ({ top: byId("top").offsetHeight })),
      EditorView.updateListener.of(updated),
      placeholder("Type or paste here, or drop a text, Markdown, Word, PDF or HTML file."),
      tooltips({ tooltipSpace: () => ({ top: byId("top").offsetHeight, left: 8, right: innerWidth - 8, bottom: innerHeight }) }),
      history(),
      marks,
      typography,
      card,
      knowWord.of((word) => {
        close(view);
        setKnown([...new Set([...known, word])]);
      }),
      keymap.of([{ key: "Enter", run: insertNewline, shift: insertNewline }, ...standardKeymap, ...historyKeymap]),
    ],
  });

  const scoring = new Scoring(view, {
    settings: () => ({ format: file.format, reader: byId("reader").value, known }),
    onWaiting: () => (byId("verdict").ariaBusy = "true"),
    onWholeText(reply) {
      isLost = false;
      file.guessedFormat = reply.format;
      clearNotice("server");
      showSummary(reply.summary, byId("reader").value);
      byId("verdict").ariaBusy = "false";
    },
    onError(error) {
      isLost = error.isLost;
      showNotice("server", isLost ? LOST : `Not scored: ${error.message}`, { "Download my text": () => file.download() });
    },
  });

  function updated(update) {
    if (update.docChanged) {
      file.keep();
      scoring.textChanged(update.changes);
      byId("undo").disabled = !undoDepth(update.state);
    }
    if (update.state.field(marks) !== update.startState.field(marks)) showFindings(view);
  }

  function settingsChanged() {
    remember(settingsKey, { reader: byId("reader").value, givenReader: opened.reader, known });
    scoring.scoreAll();
  }

  function setKnown(words) {
    known = words;
    showKnownWords(known, (word) => setKnown(known.filter((other) => other !== word)));
    settingsChanged();
  }

  byId("reader").addEventListener("change", settingsChanged);
  byId("undo").addEventListener("click", () => undo(view) && view.focus());
  listenForFiles(file);
  addEventListener("beforeunload", (event) => {
    if (!file.isKept || (isLost && !file.isSaved)) event.preventDefault();
  });
  file.attach(view);
  setKnown(known);
  view.focus();
}

function listenForFiles(file) {
  byId("save").addEventListener("click", () => file.save());
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    file.save();
  });
  byId("open").addEventListener("click", () => byId("chooser").click());
  byId("chooser").addEventListener("change", async ({ target }) => {
    if (target.files.length) await file.import(target.files[0]);
    target.value = "";
  });
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  // Before CodeMirror sees it, which would insert a Word file's bytes.
  const onDrop = (event) => {
    const { files } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    event.stopPropagation();
    if (files.length > 1) showNotice("file", "Drop one file at a time.");
    else file.import(files[0]);
  };
  addEventListener("drop", onDrop, { capture: true });
}

const header = byId("top");
new ResizeObserver(() => document.body.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);

// A new server's address differs from the last one's only after the "#", which loads no page.
addEventListener("hashchange", () => location.reload());
try {
  await signIn();
  start(await call("open", {}));
} catch (error) {
  showNotice("server", `The text cannot be opened: ${error.message}`, {});
}
