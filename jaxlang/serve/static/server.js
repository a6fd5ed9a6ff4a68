import { element } from "./dom.js";

export const TIMEOUT_SECONDS = 15;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 30_000;
const headers = { "Content-Type": "application/json", "X-Jaxlang-Page": "1" };

// The server's own refusal. Asking again unprompted would not change it.
export class Refusal extends Error {}

// By path. It doubles with each timeout in a row, or a slow server could never finish.
const patience = new Map();

// POSTs `body`, or without one, GETs. Once `signal` aborts, no answer is given.
export async function ask(path, body, signal, seconds = TIMEOUT_SECONDS) {
  const timeout = AbortSignal.timeout(Math.ceil(1000 * seconds * (patience.get(path) ?? 1)));
  const request = body && { method: "POST", headers, body: JSON.stringify(body, wellFormed) };
  const reply = await fetch(path, { ...request, signal: AbortSignal.any([signal, timeout]) }).catch(
    () => null,
  );
  const answer = await reply?.json().catch(() => null);
  signal.throwIfAborted();
  patience.set(path, timeout.aborted ? 2 * (patience.get(path) ?? 1) : 1);
  if (reply?.ok && answer) return answer;
  if (timeout.aborted) throw new Error("The server took too long to answer.");
  if (!reply) throw new Error("The server cannot be reached.");
  // A gateway's error may look like ours, but passes.
  if (typeof answer?.error === "string" && reply.status <= 500 && reply.status !== 429) {
    throw new Refusal(answer.error);
  }
  throw new Error(`The server is not available${reply.ok ? "" : ` (error ${reply.status})`}.`);
}

const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

// Runs a section's work with the server, and shows its progress or failure in the status line.
// `work(signal, report)` may return a note. Each start aborts the one before, so answers cannot
// overtake each other.
export class Task {
  #section;
  #work;
  #controller;
  #retry;
  #delay = FIRST_RETRY_MS;

  constructor(section, work) {
    this.#section = section;
    this.#work = work;
  }

  get busy() {
    return this.#section.ariaBusy === "true";
  }

  report = (...content) => this.#section.querySelector("[role=status]").replaceChildren(...content);

  start = async () => {
    clearTimeout(this.#retry);
    this.#controller?.abort();
    const { signal } = (this.#controller = new AbortController());
    this.#section.ariaBusy = "true";
    this.report();
    try {
      const note = await this.#work(signal, this.report);
      signal.throwIfAborted();
      this.report(note ?? "");
      this.#delay = FIRST_RETRY_MS;
    } catch (error) {
      if (signal.aborted) return;
      this.#fail(error);
    }
    this.#section.ariaBusy = "false";
  };

  #fail(error) {
    const message = element("span", { className: "failed" }, error.message);
    const onclick = () => {
      this.#section.focus(); // The button is about to go.
      this.start();
    };
    this.report(message, element("button", { onclick }, "Retry"));
    if (error instanceof Refusal) return;
    this.#retry = setTimeout(this.start, this.#delay);
    this.#delay = Math.min(2 * this.#delay, LONGEST_RETRY_MS);
  }
}
