// The editor. Every action changes the draft at once; an answer only ever adds marks to it.
import { checkDraft, listModels } from "./checking.js";
import { byId, element, isComposing, setText } from "./dom.js";
import { UndoHistory } from "./history.js";
import { describe, drawMarks } from "./marks.js";
import { accepted, checked, edited, needsCheck, skipped, textOf, wordAt } from "./paragraphs.js";
import { Task } from "./server.js";
import { save, watch } from "./storage.js";

const PAUSE_MS = 400;
const EXAMPLE = "这个模型训连了三天，他跟我说他很高心。";
const [section, field, menu] = ["check", "prose", "model"].map(byId);

// `place` is an offset into the text. The current suggestion is the first from there on.
let state = { paragraphs: [{ text: EXAMPLE, marks: [] }], leftAlone: [], place: 0 };
let model, current, composing, timer;
let suggestions = [];

const history = new UndoHistory(
  section,
  () => ({ ...state, caret: field.selectionEnd }),
  ({ caret, ...earlier }) => {
    update(earlier);
    moveCaret(caret);
    if (current?.start === earlier.place) reveal();
  },
);

const task = new Task(section, async (signal, report) => {
  if (!menu.length) model = await listModels(model, signal);
  const answered = (text, typos) =>
    update({ paragraphs: checked(state.paragraphs, text, typos, model) });
  await checkDraft(model, () => (composing ? [] : state.paragraphs), answered, signal, report);
  draw();
  return `${[...field.value.replace(/\s/g, "")].length.toLocaleString("en")} characters`;
});

function checkSoon() {
  clearTimeout(timer);
  timer = setTimeout(() => composing || task.busy || task.start(), PAUSE_MS);
}

function update(changes) {
  state = { ...state, ...changes };
  const text = textOf(state.paragraphs);
  if (field.value !== text) field.value = text;
  draw();
  save({ paragraphs: state.paragraphs, leftAlone: state.leftAlone, model });
  if (changes.paragraphs) checkSoon();
}

function draw() {
  const earlier = current;
  suggestions = drawMarks(state.paragraphs, state.leftAlone);
  const index = Math.max(
    suggestions.findIndex(({ start }) => start >= state.place),
    0,
  );
  current = suggestions[index];
  // So that a late answer does not put another suggestion under the user's hand.
  if (current) state.place = current.start;
  for (const node of earlier ? [earlier.span, earlier.row] : []) node.ariaCurrent = null;
  for (const node of current ? [current.span, current.row] : []) node.ariaCurrent = "true";

  const unchecked = state.paragraphs.some((paragraph) => needsCheck(paragraph, model));
  const none = unchecked ? "Not checked yet" : "No suggestions";
  setText(byId("count"), current ? `Suggestion ${index + 1} of ${suggestions.length}` : none);
  const card = element(
    "div",
    {},
    ...(current ? describe(current.paragraph.text, current.mark) : []),
  );
  if (card.textContent !== byId("card").textContent) byId("card").replaceChildren(...card.children);
  setText(byId("term"), term());
  // Not `disabled`, which would drop the keyboard's focus.
  for (const button of section.querySelectorAll("aside > :not(#left) > button"))
    button.ariaDisabled = !current;
  byId("leave").ariaDisabled = !term();
  byId("undo").ariaDisabled = !history.canUndo;
  drawLeftAlone();
}

let drawnWords;
function drawLeftAlone() {
  if (drawnWords === state.leftAlone) return;
  drawnWords = state.leftAlone;
  const buttons = drawnWords.map((word) => {
    function onclick() {
      byId("leave").focus();
      act({ leftAlone: state.leftAlone.filter((other) => other !== word) });
    }
    return element("button", { onclick, lang: "zh", ariaLabel: `Check ${word} again` }, word);
  });
  byId("left").replaceChildren(...buttons);
}

// The word to leave alone: the user's selection, if it holds the current suggestion.
function term() {
  if (!current) return "";
  const { selectionStart: start, selectionEnd: end } = field;
  const holdsIt =
    start <= current.start && current.end <= end && current.start < end && start < current.end;
  const selected = holdsIt ? field.value.slice(start, end) : "";
  return /^.{1,20}$/.test(selected) ? selected : wordAt(current.paragraph.text, current.mark);
}

function moveCaret(offset) {
  if (document.activeElement === field) field.setSelectionRange(offset, offset);
}

function reveal() {
  // The page itself stays still, or the buttons would move from under the pointer.
  for (const [node, box] of [
    [current.span, byId("paper")],
    [current.row, byId("suggestions")],
  ]) {
    const [inner, outer] = [node, box].map((each) => each.getBoundingClientRect());
    if (inner.top - inner.height < outer.top || inner.bottom > outer.bottom) {
      box.scrollTop += inner.top - outer.top - outer.height / 3;
    }
  }
}

function goTo(suggestion) {
  update({ place: suggestion.start });
  moveCaret(current.end);
  reveal();
}

function act(changes) {
  history.record();
  const caret = Math.min(state.place, field.selectionEnd);
  update(changes);
  if (current) goTo(current);
  else moveCaret(caret);
}

const step = (by) => goTo(suggestions.at((suggestions.indexOf(current) + by) % suggestions.length));
const changing = (change) => ({
  paragraphs: state.paragraphs.map((paragraph) =>
    paragraph === current.paragraph ? change(paragraph) : paragraph,
  ),
});

const ACTIONS = {
  next: () => step(1),
  previous: () => step(-1),
  accept: () => act(changing((paragraph) => accepted(paragraph, [current.mark]))),
  skip: () => act(changing((paragraph) => skipped(paragraph, current.mark))),
  leave: () => act({ leftAlone: [...state.leftAlone, byId("term").textContent] }),
  undo: history.undo,
  "accept-all"() {
    const shown = Map.groupBy(suggestions, ({ paragraph }) => paragraph);
    const acceptAll = (paragraph) =>
      accepted(
        paragraph,
        shown.get(paragraph).map(({ mark }) => mark),
      );
    act({
      paragraphs: state.paragraphs.map((paragraph) =>
        shown.has(paragraph) ? acceptAll(paragraph) : paragraph,
      ),
    });
  },
  async copy() {
    // The clipboard's own API is missing on plain HTTP to another machine.
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(field.value);
    } else {
      field.select();
      document.execCommand("copy");
    }
    byId("copy").textContent = "Copied";
    setTimeout(() => (byId("copy").textContent = "Copy"), 1500);
  },
};
for (const [id, action] of Object.entries(ACTIONS)) {
  byId(id).onclick = () => byId(id).ariaDisabled === "true" || action();
}

section.addEventListener("keydown", (event) => {
  const modifier = event.altKey ? "Alt" : event.ctrlKey || event.metaKey ? "Control" : "";
  const button = section.querySelector(
    `[aria-keyshortcuts="${CSS.escape(`${modifier}+${event.key}`)}"]`,
  );
  if (!button || event.defaultPrevented || isComposing(event) || event.target === menu) return;
  event.preventDefault();
  button.click();
});

// The suggestion at the caret, or else the next.
function followCaret() {
  const caret = field.selectionStart;
  update({ place: suggestions.find(({ end }) => end >= caret)?.start ?? caret });
}

field.addEventListener("input", () => {
  update({ paragraphs: edited(state.paragraphs, field.value, field.selectionEnd) });
  followCaret();
});
field.addEventListener("click", followCaret);
field.addEventListener("keyup", ({ key, altKey }) => {
  if (!altKey && /^(Arrow(Left|Right)|Page|Home|End)/.test(key)) followCaret();
});
field.addEventListener("compositionstart", () => (composing = true));
field.addEventListener("compositionend", () => {
  composing = false;
  checkSoon();
});
// The first click may scroll the list, so the second is not asked where it fell.
byId("suggestions").onclick = ({ target, detail }) => {
  const suggestion = suggestions.find(({ row }) => row.contains(target));
  if (suggestion && detail < 2) goTo(suggestion);
  else if (suggestion && detail === 2) ACTIONS.accept();
};
menu.onchange = () => {
  model = menu.value;
  update({});
  task.start();
};

watch((draft) => {
  const isOpen = menu.length > 0; // If so, the draft is from another tab, whose model is its own.
  if (isOpen) history.record();
  else model = draft.model;
  field.value = textOf(draft.paragraphs);
  state = { ...state, paragraphs: draft.paragraphs, leftAlone: draft.leftAlone };
  draw();
});
update({});
task.start();
