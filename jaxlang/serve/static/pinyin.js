// A pick leaves the box at once, so typing goes on. It waits in a queue for its own candidates.
import { byId, candidateButton, isComposing, onEdit } from "./dom.js";
import { UndoHistory } from "./history.js";
import { Refusal, Task, ask } from "./server.js";

const SYLLABLE = /^\s*([zcs]h|[b-z])?[aeiouvü]{1,3}(ng?|r)?$/i;
const [section, written, box, list] = ["complete", "written", "pinyin", "candidates"].map(byId);

let queue = []; // Of `{ pinyin, index }`, or `{ value }` for text that needs no answer.
let shown = {}; // The candidates on screen, with the `text` and `pinyin` that they are for.
let chosen = 0;
let composing = false;

const isFresh = () => !queue.length && shown.text === written.value && shown.pinyin === box.value;

// Someone who types tones types one after the first syllable.
const takesTone = (typed) => SYLLABLE.test(typed) || /[a-z][1-5].*[a-z]$/i.test(typed);
const takesPick = (typed) =>
  /[^\s\d]$|[a-z][1-5]$/i.test(typed) && /\p{L}/u.test(typed) && !takesTone(typed);

async function candidatesFor(pinyin, signal) {
  return (await ask("complete", { text: written.value, pinyin }, signal)).candidates;
}

function setQueue(picks) {
  queue = picks;
  byId("queue").textContent = queue.map(({ pinyin, value }) => value ?? pinyin).join(" ");
}

async function writeQueue(signal) {
  while (queue.length && !composing) {
    const { pinyin, index, value } = queue[0];
    let result = value;
    try {
      result ??= (await candidatesFor(pinyin, signal))[index]?.value;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    if (composing) return;
    // What cannot be converted is kept as it was typed.
    written.setRangeText(result ?? pinyin, written.value.length, written.value.length);
    if (document.activeElement !== written) written.scrollLeft = written.scrollWidth;
    setQueue(queue.slice(1));
  }
}

const task = new Task(section, async (signal) => {
  list.classList.add("stale");
  list.classList.toggle("numbered", takesPick(box.value));
  await writeQueue(signal);
  const [text, pinyin] = [written.value, box.value];
  if (composing) return;
  const candidates = await candidatesFor(pinyin, signal);
  shown = { text, pinyin, candidates };
  function button(candidate, index) {
    return candidateButton(candidate, () => {
      if (isFresh()) pick(index);
      box.focus();
    });
  }
  list.replaceChildren(...candidates.map(button));
  list.classList.remove("stale");
  choose(chosen);
});

function choose(index) {
  chosen = index;
  [...list.children].forEach((button, i) => (button.ariaCurrent = i === index ? "true" : null));
}

function enqueue(entry) {
  history.record();
  setQueue([...queue, entry]);
  box.value = "";
  choose(0);
  task.start();
}

function pick(index) {
  if (!isFresh()) enqueue({ pinyin: box.value, index });
  else if (shown.candidates[index]) enqueue(shown.candidates[index]);
}

const history = new UndoHistory(
  section,
  () => [written.value, box.value, queue],
  ([text, pinyin, picks]) => {
    [written.value, box.value] = [text, pinyin];
    setQueue(picks);
    task.start();
  },
);

box.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const atEnd = box.selectionStart === box.value.length;
  if (move) choose((chosen + move + list.children.length) % list.children.length || 0);
  else if (event.key === "Enter" && !event.repeat && (box.value.trim() || isFresh())) pick(chosen);
  else if (/^[1-5]$/.test(event.key) && atEnd && takesPick(box.value)) pick(event.key - 1);
  else return;
  event.preventDefault();
});
section.addEventListener("compositionstart", ({ target }) => (composing = target === written));
section.addEventListener("compositionend", () => (composing = false), { capture: true });
onEdit(written, task.start);
onEdit(box, () => {
  choose(0);
  // An input method of the user's own has already made the characters.
  if (/\p{sc=Han}/u.test(box.value) && !/\p{sc=Latin}/u.test(box.value))
    enqueue({ value: box.value });
  else task.start();
});
task.start();
