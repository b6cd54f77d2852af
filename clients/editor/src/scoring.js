// Asks for marks after each edit: first for the changed paragraphs alone, and after a pause for the
// whole text, which gives the verdict. Any edit abandons what was asked, so no reply marks a newer text.
import { receive } from "./marks.js";
import { call } from "./server.js";

const PARAGRAPH_DELAY_MS = 90;
const RETRY_DELAY_MS = 3000;

/** A long text waits for a longer pause, since scoring it slows the marks of the next edit. */
const wholeTextDelay = (characters) => Math.min(2000, 400 + characters / 50);

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Scoring {
  #changed = [];
  #current = new AbortController();

  /** `page` has settings(), and is told of each step: onWaiting(), onWholeText(reply) and onError(error). */
  constructor(view, page) {
    this.view = view;
    this.page = page;
  }

  textChanged(changes) {
    const spans = this.#changed.map(([from, to]) => [changes.mapPos(from, -1), changes.mapPos(to, 1)]);
    changes.iterChangedRanges((_oldFrom, _oldTo, from, to) => spans.push([from, to]));
    this.#changed = spans;
    const isAllNew = spans.some(([from, to]) => to - from > changes.newLength / 2);
    this.#start(PARAGRAPH_DELAY_MS, !isAllNew);
  }

  scoreAll() {
    this.#start(0, false);
  }

  async #start(delay, paragraphsFirst) {
    this.#current.abort();
    this.#current = new AbortController();
    const { signal } = this.#current;
    this.page.onWaiting();
    try {
      await pause(delay);
      if (paragraphsFirst) {
        await this.#ask(this.#changed, signal);
        await pause(wholeTextDelay(this.view.state.doc.length));
      }
      this.page.onWholeText(await this.#ask(null, signal));
    } catch (error) {
      if (signal.aborted) return;
      this.page.onError(error);
      if (!["LOST", "UNAVAILABLE", "OVERLOADED"].includes(error.reason)) return;
      await pause(RETRY_DELAY_MS);
      if (!signal.aborted) this.scoreAll();
    }
  }

  async #ask(changed, signal) {
    signal.throwIfAborted();
    const text = this.view.state.doc.toString();
    const reply = await call("marks", { text, changed, ...this.page.settings() }, signal);
    signal.throwIfAborted();
    this.#changed = [];
    this.view.dispatch({ effects: receive.of(reply) });
    return reply;
  }
}
