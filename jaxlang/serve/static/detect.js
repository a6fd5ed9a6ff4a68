import { byId, element, onEdit, percent } from "./dom.js";
import { Task, ask } from "./server.js";

const [field, list] = ["word", "languages"].map(byId);
const names = new Intl.DisplayNames(["en"], { type: "language" });

function bar({ value, probability }) {
  const name = /^[a-z]{2,3}$/.test(value) ? names.of(value) : value;
  const length = element("div", { className: "bar" });
  length.style.width = `${100 * probability}%`;
  return element(
    "li",
    {},
    element("span", {}, name),
    length,
    element("span", {}, percent(probability)),
  );
}

const task = new Task(byId("detect"), async (signal) => {
  const text = field.value;
  list.classList.add("stale");
  const { language, candidates } = await ask("detect", { text, top_k: 4 }, signal);
  list.classList.remove("stale");
  list.replaceChildren(...(language === null ? [] : candidates.map(bar)));
  return text.trim() && language === null ? "This is in no language that the model knows." : "";
});
onEdit(field, task.start);
task.start();
