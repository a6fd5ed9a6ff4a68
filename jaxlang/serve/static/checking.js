// Sends a draft's unchecked paragraphs to the server.
import { byId, element, percent } from "./dom.js";
import { needsCheck } from "./paragraphs.js";
import { TIMEOUT_SECONDS, ask } from "./server.js";

// Paragraphs go as one text, since a term that recurs in it is trusted. The large model gets a
// few pages at a time, so that its marks and its progress show as it goes.
const SMALL = { characters: 30_000, timeout: (length) => TIMEOUT_SECONDS + length / 500 };
const LARGE = { characters: 4000, timeout: (length) => 3 * TIMEOUT_SECONDS + length / 50 };
const LABELS = { chinese: "Small model", large: "Large model" };
const LOADING_SECONDS = 3600;
const POLL_MS = 500;

const lengthOf = (texts) => texts.reduce((sum, text) => sum + text.length, 0);
const progress = (label, done, total) =>
  total ? [label, element("progress", { value: done / total }), percent(done / total)] : [label];

async function models(signal) {
  return (await ask("health", null, signal)).models.filter(({ kind }) => kind === "chinese");
}

// Fills the menu of models, and returns the one chosen.
export async function listModels(wanted, signal) {
  const names = (await models(signal)).map(({ name }) => name);
  const options = names.map(
    (name) => new Option(LABELS[name] ?? name, name, false, name === wanted),
  );
  byId("model").replaceChildren(...options);
  return byId("model").value;
}

// A download may take minutes, so there is no timeout while the server still reports on it.
async function load(model, signal, report) {
  const status = async () => (await models(signal)).find(({ name }) => name === model);
  if ((await status())?.loaded) return;
  const loading = ask("check", { text: "你好。", model }, signal, LOADING_SECONDS);
  const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));
  report(...progress("Loading the model"));
  while (!(await Promise.race([loading, pause()]))) {
    const { stage, done, total } = (await status())?.progress ?? {};
    report(...progress(stage ?? "Loading the model", done, total));
  }
}

// `paragraphs()` gives the draft as it is now, and `answered(text, typos)` takes each answer.
export async function checkDraft(model, paragraphs, answered, signal, report) {
  const { characters, timeout } = model === "large" ? LARGE : SMALL;
  function waiting() {
    const unchecked = paragraphs().filter((paragraph) => needsCheck(paragraph, model));
    return [...new Set(unchecked.map(({ text }) => text))];
  }
  if (model === "large" && waiting().length) await load(model, signal, report);
  for (let done = 0, texts; (texts = waiting()).length;) {
    report(...progress("Checking", done, done && done + lengthOf(texts)));
    let size = 0;
    const text = texts
      .filter((text, i) => (size += text.length) <= characters || i === 0)
      .join("\n");
    answered(text, (await ask("check", { text, model }, signal, timeout(text.length))).typos);
    done += text.length;
  }
}
