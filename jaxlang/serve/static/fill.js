import { byId, candidateButton, element, onEdit } from "./dom.js";
import { UndoHistory } from "./history.js";
import { Task, ask } from "./server.js";

const [section, field, rows] = ["fill", "gapped", "blanks"].map(byId);

// Each button holds the text that it was suggested for, and does nothing to any other.
function show(text, blanks) {
  const offsets = [...text.matchAll(/[_＿]/g)].map(({ index }) => index);
  function pick(i, { value }) {
    if (field.value !== text) return;
    history.record();
    field.setRangeText(value, offsets[i], offsets[i] + 1, "end");
    field.focus();
    task.start();
    show(field.value, blanks.toSpliced(i, 1));
  }
  const row = (candidates, i) =>
    element(
      "div",
      { className: "choices" },
      ...candidates.map((one) => candidateButton(one, () => pick(i, one))),
    );
  rows.replaceChildren(...blanks.map(row));
  rows.classList.remove("stale");
}

const task = new Task(section, async (signal) => {
  const text = field.value;
  rows.classList.add("stale");
  show(text, (await ask("fill", { text }, signal)).blanks);
});
const history = new UndoHistory(
  section,
  () => field.value,
  (text) => {
    field.value = text;
    task.start();
  },
);
onEdit(field, task.start);
task.start();
