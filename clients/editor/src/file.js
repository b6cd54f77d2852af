// The text's way in and out: the file, dropped files, downloads, and the browser's copy of what is unsaved.
import { isolateHistory } from "@codemirror/commands";
import { byId } from "./dom.js";
import { forget, recall, remember } from "./memory.js";
import { clearNotice, showNotice } from "./panel.js";
import { call } from "./server.js";

export class EditedFile {
  /** Whether the browser holds all that is unsaved. */
  isKept = true;
  #saving = Promise.resolve();

  /** `opened` is the server's description of the file. Unsaved text from before wins over the file's. */
  constructor(opened) {
    this.canSave = opened.canSave;
    this.savedText = opened.text;
    this.key = `draft:${opened.key}`;
    const draft = recall(this.key);
    const isRestored = draft !== null && draft.text !== opened.text;
    const { text, name, format, version } = isRestored ? draft : opened;
    // `version` is that of the file from which the text started. The server saves over no other.
    Object.assign(this, { firstText: text, name, format, version });
    if (isRestored && version !== opened.version) {
      this.#offerChoice(`Your unsaved text is back, but ${opened.name} has changed since.`);
    } else if (isRestored && opened.name) {
      this.#offerChoice("Your unsaved text is back.", { Dismiss: () => clearNotice("file") });
    } else if (opened.notes.length) {
      showNotice("file", opened.notes.join(" "));
    }
    byId("save").textContent = this.canSave ? "Save" : "Download";
  }

  attach(view) {
    this.view = view;
    this.keep();
  }

  get text() {
    return this.view.state.doc.toString();
  }

  keep() {
    const { text, name, format, version } = this;
    const isSaved = text === this.savedText;
    if (isSaved) forget(this.key);
    this.isKept = isSaved || remember(this.key, { text, name, format, version });
    this.isSaved = isSaved;
    if (this.isKept) clearNotice("memory");
    else showNotice("memory", "This browser cannot keep a copy of your text. Save it before you leave the page.", {});

    let state = isSaved ? "" : "Kept in this browser";
    if (this.canSave) state = isSaved && version !== "missing" ? "Saved" : "Not saved";
    byId("saved").textContent = state;
    byId("name").textContent = name || "Untitled";
    document.title = `${isSaved ? "" : "• "}${name || "Untitled"} – Arduo`;
  }

  /** One at a time, since each save needs the version that the last one made. */
  save() {
    if (this.canSave) this.#saving = this.#saving.then(() => this.#write());
    else this.download();
  }

  async #write() {
    const { text, version } = this;
    try {
      this.version = (await call("save", { text, version })).version;
      this.savedText = text;
      clearNotice("file");
      this.keep();
    } catch (error) {
      if (error.reason === "FILE_CHANGED") this.#offerChoice(error.message);
      else showNotice("file", `Not saved: ${error.message}`, { "Download my text": () => this.download() });
    }
  }

  #offerChoice(message, others = { "Download my text": () => this.download() }) {
    showNotice("file", message, { "Load the file": () => this.#load(), ...others });
  }

  async #load() {
    try {
      const { text, name, format, version } = await call("open", {});
      Object.assign(this, { savedText: text, name, format, version });
      this.#replaceText(text, `This is ${name} as it is on disk.`);
    } catch (error) {
      showNotice("file", error.message);
    }
  }

  async import(dropped) {
    try {
      const { text, format, notes } = await call(`import?name=${encodeURIComponent(dropped.name)}`, dropped);
      if (!this.canSave) Object.assign(this, { name: dropped.name, format });
      const said = notes.length ? notes : [`This is the text of ${dropped.name}.`];
      if (this.canSave) said.push(`Save would write it to ${this.name}.`);
      this.#replaceText(text, said.map((note) => note.replace(/\.?$/, ".")).join(" "));
    } catch (error) {
      showNotice("file", error.message);
    }
  }

  #replaceText(insert, message) {
    const { length } = this.view.state.doc;
    this.view.dispatch({
      changes: { from: 0, to: length, insert },
      selection: { anchor: 0 },
      annotations: isolateHistory.of("full"),
      scrollIntoView: true,
    });
    this.keep();
    this.view.focus();
    showNotice("file", length ? `${message} Undo brings your text back.` : message);
  }

  download() {
    const link = document.createElement("a");
    const stem = (this.name || "text").replace(/\.\w+$/, "");
    link.download = `${stem}.${this.format || this.guessedFormat || "txt"}`;
    link.href = URL.createObjectURL(new Blob([this.text], { type: "application/octet-stream" }));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}
