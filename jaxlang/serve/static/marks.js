// Draws a draft: its marks, in a copy of the text behind the text area, and their list.
import { byId, element, percent, setChildren } from "./dom.js";
import { covers, located } from "./paragraphs.js";

const CONTEXT = 6;
const views = new WeakMap();

const kindOf = ({ start, end, suggestion }) =>
  start === end ? "insert" : suggestion ? "replace" : "delete";

// The change, with a few characters on each side.
function excerpt(text, { start, end, suggestion }) {
  const before = [...text.slice(Math.max(start - 2 * CONTEXT, 0), start)].slice(-CONTEXT);
  const after = [...text.slice(end, end + 2 * CONTEXT)].slice(0, CONTEXT);
  return [
    before.join(""),
    start < end ? element("del", {}, text.slice(start, end)) : "",
    suggestion ? element("ins", {}, suggestion) : "",
    after.join(""),
  ];
}

export function describe(text, mark) {
  const [found, { suggestion, probability }] = [text.slice(mark.start, mark.end), mark];
  const change = {
    insert: `Insert ${suggestion}`,
    delete: `Delete ${found}`,
    replace: `Change ${found} to ${suggestion}`,
  }[kindOf(mark)];
  return [
    element("div", { lang: "zh" }, ...excerpt(text, mark)),
    element("p", {}, `${change} · ${percent(probability)} sure`),
  ];
}

function viewOf(paragraph, leftAlone) {
  if (views.get(paragraph)?.leftAlone === leftAlone) return views.get(paragraph);
  const { text, marks } = paragraph;
  const [node, shown] = [element("div"), []];
  let done = 0;
  for (const mark of marks) {
    if (mark.skipped || leftAlone.some((word) => covers(word, text, mark))) continue;
    const span = element("mark", {}, text.slice(mark.start, mark.end));
    Object.assign(span.dataset, { kind: kindOf(mark), suggestion: mark.suggestion });
    node.append(text.slice(done, mark.start), span);
    shown.push({ mark, span, row: element("li", {}, ...excerpt(text, mark)) });
    done = mark.end;
  }
  node.append(text.slice(done));
  return views.set(paragraph, { leftAlone, node, shown }).get(paragraph);
}

// Returns the suggestions on show, each with its `start` and `end` in the whole text.
export function drawMarks(paragraphs, leftAlone) {
  const suggestions = located(paragraphs).flatMap(([paragraph, offset]) =>
    viewOf(paragraph, leftAlone).shown.map((view) => {
      return { ...view, paragraph, start: offset + view.mark.start, end: offset + view.mark.end };
    }),
  );
  setChildren(
    byId("marked"),
    paragraphs.map((paragraph) => viewOf(paragraph, leftAlone).node),
  );
  setChildren(
    byId("suggestions"),
    suggestions.map(({ row }) => row),
  );
  return suggestions;
}
