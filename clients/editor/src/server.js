// Calls to the server that served this page, with the secret that its address brought.
import { recall, remember } from "./memory.js";

let secret = "";

export class ServerError extends Error {
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }

  /** The server has stopped, or another has taken its place. */
  get isLost() {
    return this.reason === "LOST" || this.reason === "UNAUTHENTICATED";
  }
}

/** Moves the secret out of the address bar, to where a reload of this tab finds it. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", "/");
  secret = given.get("secret") ?? given.get("ticket") ?? recall("secret") ?? "";
  if (given.has("ticket")) secret = (await call("secret", {})).secret;
  remember("secret", secret, { tabOnly: true });
}

/** `content` is a file, or else is sent as JSON. */
export async function call(path, content, signal) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const headers = { Authorization: `Bearer ${secret}` };
  let response, reply;
  try {
    response = await fetch(`/editor/${path}`, { method: "POST", headers, body, signal });
    reply = await response.json();
  } catch {
    if (!response || response.ok) throw new ServerError("LOST", "Arduo does not answer");
  }
  if (!response.ok) throw new ServerError(reply?.error?.reason, reply?.error?.message ?? response.statusText);
  return reply;
}
