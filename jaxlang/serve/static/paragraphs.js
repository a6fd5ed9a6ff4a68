// A draft is a list of paragraphs, `{ text, marks, checkedBy, intact }`. A mark is
// `{ start, end, suggestion, probability, skipped }`, with offsets into its own paragraph's text.
// Neither is ever changed in place, so a mark cannot part from the text that it was made for, and
// an undo step is just an earlier list. A paragraph edited since its check has `intact`: how much of
// its start and of its end is still as it was.

const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

export const textOf = (paragraphs) => paragraphs.map(({ text }) => text).join("\n");
export const needsCheck = ({ text, checkedBy, intact }, model) =>
  (checkedBy !== model || Boolean(intact)) && /\p{sc=Han}/u.test(text);

const shifted = (mark, by) => ({ ...mark, start: mark.start + by, end: mark.end + by });
const narrowed = ({ intact = [Infinity, Infinity] }, head, tail) => [
  Math.min(intact[0], head),
  Math.min(intact[1], tail),
];
const isSame = (a, b) => a.start === b.start && a.end === b.end && a.suggestion === b.suggestion;

// Pairs each paragraph with the offset of its start.
export function located(paragraphs) {
  let end = -1;
  return paragraphs.map((paragraph) => {
    const start = end + 1;
    end = start + paragraph.text.length;
    return [paragraph, start];
  });
}

// Cuts a text into paragraphs, and gives each its own marks.
function split(text, marks) {
  return located(text.split("\n").map((text) => ({ text }))).map(([{ text }, offset]) => ({
    text,
    marks: marks
      .filter(({ start, end }) => offset <= start && end <= offset + text.length)
      .map((mark) => shifted(mark, -offset)),
  }));
}

// The stretch of `before` that was replaced. The caret tells which of two equal characters is new.
function changedRange(before, after, caret) {
  let [start, tail] = [0, 0];
  const shorter = Math.min(before.length, after.length);
  const longestTail = Math.min(shorter, after.length - caret);
  while (tail < longestTail && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  while (start < shorter - tail && before[start] === after[start]) start++;
  return [start, before.length - tail];
}

// The draft after the user has changed its text to `after`.
export function edited(paragraphs, after, caret) {
  const before = textOf(paragraphs);
  if (before === after) return paragraphs;
  const [start, end] = changedRange(before, after, caret);
  const growth = after.length - before.length;
  const places = located(paragraphs);
  const first = places.findLastIndex(([, offset]) => offset <= start);
  const last = places.findLastIndex(([, offset]) => offset <= end);
  const touched = paragraphs.slice(first, last + 1);
  const [from, to] = [places[first][1], places[last][1] + paragraphs[last].text.length];
  const marks = located(touched)
    .flatMap(([{ marks }, offset]) => marks.map((mark) => shifted(mark, offset + from)))
    .filter((mark) => {
      // An edit beside a missing or extra character may well have mended it.
      const margin = mark.end - mark.start === mark.suggestion.length ? 0 : 1;
      return mark.end + margin <= start || mark.start - margin >= end;
    })
    .map((mark) => shifted(mark, (mark.start >= end ? growth : 0) - from));
  const head = narrowed(touched[0], start - from, 0)[0];
  const tail = narrowed(touched.at(-1), 0, to - end)[1];
  const checkedBy = touched[0].checkedBy === touched.at(-1).checkedBy && touched[0].checkedBy;
  const known = new Map(touched.map((paragraph) => [paragraph.text, paragraph]));
  const fresh = split(after.slice(from, to + growth), marks).map((paragraph, i, { length }) => {
    const intact = [i === 0 ? head : 0, i === length - 1 ? tail : 0];
    return { ...(known.get(paragraph.text) ?? { ...paragraph, checkedBy, intact }) };
  });
  return [...paragraphs.slice(0, first), ...fresh, ...paragraphs.slice(last + 1)];
}

// Tells whether a mark lies in a sentence that `model` has not read. The others keep their marks:
// a paragraph checked by itself lacks the evidence of the whole text, and would gain false ones.
function isUnread({ text, checkedBy, intact }, model) {
  if (checkedBy !== model) return () => true;
  const stops = [...text.matchAll(/[。！？!?]/g)].map(({ index }) => index);
  const from = stops.findLast((stop) => stop < intact[0]) ?? -1;
  const to = stops.find((stop) => stop >= text.length - intact[1]) ?? Infinity;
  return ({ start, end }) => end > from && start <= to;
}

// The draft with the server's `typos` for the text `asked`. A paragraph edited since gets none.
export function checked(paragraphs, asked, typos, model) {
  // The server counts code points, where a JavaScript string counts UTF-16 units.
  const units = [0];
  for (const character of asked) units.push(units.at(-1) + character.length);
  const marks = typos.map(({ start, end, suggestion, probability }) => {
    return { start: units[start], end: units[end], suggestion, probability };
  });
  const answers = new Map(split(asked, marks).map(({ text, marks }) => [text, marks]));
  return paragraphs.map((paragraph) => {
    if (!answers.has(paragraph.text) || !needsCheck(paragraph, model)) return paragraph;
    const unread = isUnread(paragraph, model);
    const wasSkipped = (mark) => paragraph.marks.some((old) => old.skipped && isSame(old, mark));
    const found = answers.get(paragraph.text).filter(unread);
    const marks = [
      ...paragraph.marks.filter((mark) => !unread(mark)),
      ...found.map((mark) => ({ ...mark, skipped: wasSkipped(mark) })),
    ].sort((a, b) => a.start - b.start || a.end - b.end);
    return { text: paragraph.text, marks, checkedBy: model };
  });
}

export function accepted(paragraph, chosen) {
  const { text, marks } = paragraph;
  let [result, done] = ["", 0];
  const kept = [];
  for (const mark of marks) {
    if (chosen.includes(mark)) {
      result += text.slice(done, mark.start) + mark.suggestion;
      done = mark.end;
    } else {
      kept.push(shifted(mark, result.length - done));
    }
  }
  const intact = narrowed(paragraph, chosen[0].start, text.length - done);
  return { ...paragraph, text: result + text.slice(done), marks: kept, intact };
}

export function skipped(paragraph, chosen) {
  const marks = paragraph.marks.map((mark) =>
    mark === chosen ? { ...mark, skipped: true } : mark,
  );
  return { ...paragraph, marks };
}

// Whether `word` stands at the mark. A missing character must fall inside it.
export function covers(word, text, { start, end }) {
  const from = Math.max(start - word.length + 1, 0);
  return text.slice(from, Math.max(end + word.length - 1, 0)).includes(word);
}

// The word that a mark is in. A typo breaks up its word, so the corrected text is segmented.
export function wordAt(text, { start, end, suggestion }) {
  const [before, found, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)];
  const segments = segmenter.segment(before + suggestion + after);
  const stop = start + suggestion.length;
  const last = segments.containing(stop - 1);
  let left = before.slice(segments.containing(start)?.index ?? start);
  let right = after.slice(0, last ? last.index + last.segment.length - stop : 0);
  if (!found || [...(left + found + right)].length < 2) {
    left ||= before.match(/\p{L}$/u)?.[0] ?? "";
    right ||= after.match(/^\p{L}/u)?.[0] ?? "";
  }
  const word = left + found + right;
  return covers(word, text, { start, end }) ? word : "";
}
