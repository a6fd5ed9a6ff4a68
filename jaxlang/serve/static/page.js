const byId = (id) => document.getElementById(id);
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

// Strings become text nodes, so nothing typed is ever read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Keeps a section's answer up to date with its fields, one request at a time.
// `show` draws an answer and may return a note.
function panel(endpoint, fields, question, show) {
  const section = byId(endpoint);
  const status = section.querySelector("[role=status]");
  let running = null;
  let stale = false;
  async function ask() {
    section.ariaBusy = "true";
    do {
      stale = false;
      let answer;
      try {
        const asked = question();
        const reply = await fetch(endpoint, { method: "POST", body: JSON.stringify(asked) });
        answer = await reply.json();
      } catch {
        answer = { error: "The server did not answer." };
      }
      if (stale) continue;
      status.className = answer.error ? "failed" : "";
      const note = show(answer.error ? null : answer);
      status.textContent = answer.error ?? note ?? "";
    } while (stale);
    section.ariaBusy = "false";
    running = null;
  }
  function refresh() {
    stale = true;
    return (running ??= ask());
  }
  for (const field of fields) {
    field.addEventListener("input", (event) => event.isComposing || refresh());
    field.addEventListener("compositionend", refresh);
  }
  refresh();
  return refresh;
}

function choices(candidates, pick, numbered = false) {
  const buttons = candidates.map(({ value, probability }, i) =>
    element(
      "button",
      { onclick: () => pick(value), value },
      numbered ? element("small", {}, `${i + 1}`) : "",
      value,
      element("small", {}, percent(probability)),
    ),
  );
  return element("div", { className: "choices" }, ...buttons);
}

// The server counts code points, where a JavaScript string counts UTF-16 units.
function replaceAt(field, characters, offset, replacement) {
  if (field.value !== characters.join("")) return; // Edited since the answer came.
  const start = characters.slice(0, offset).join("").length;
  field.setRangeText(replacement, start, start + characters[offset].length, "end");
}

const languageNames = new Intl.DisplayNames(["en"], { type: "language" });
const languageName = (label) => (/^[a-z]{2,3}$/.test(label) ? languageNames.of(label) : label);
const word = byId("word");
const bars = Array.from({ length: 5 }, () =>
  element("li", { hidden: true }, element("span"), element("div", { className: "bar" }), element("span")),
);
byId("languages").append(...bars);
panel("detect", [word], () => ({ text: word.value, top_k: bars.length }), (answer) => {
  bars.forEach((row, i) => {
    const candidate = answer?.candidates[i];
    row.hidden = !candidate;
    if (!candidate) return;
    row.children[0].textContent = languageName(candidate.value);
    row.children[1].style.width = `${100 * candidate.probability}%`;
    row.children[2].textContent = percent(candidate.probability);
  });
  return word.value && !answer?.language ? "There is nothing to go on." : "";
});

const prose = byId("prose");
const check = panel("check", [prose], () => ({ text: prose.value }), (answer) => {
  const characters = [...prose.value];
  const pieces = document.createDocumentFragment();
  let done = 0;
  answer?.typos.forEach(({ start, end, found, suggestion, probability }, i) => {
    async function accept() {
      replaceAt(prose, characters, start, suggestion);
      await check();
      (byId("marked").querySelectorAll("button")[i] ?? prose).focus();
    }
    const title = `Change ${found} to ${suggestion} (${percent(probability)})`;
    const button = element("button", { onclick: accept, title, ariaLabel: title }, found);
    button.dataset.suggestion = suggestion;
    pieces.append(characters.slice(done, start).join(""), button);
    done = end;
  });
  byId("marked").replaceChildren(pieces, done ? characters.slice(done).join("") : "");
  return prose.value && !done ? "No typos found." : "";
});

const gapped = byId("gapped");
const fill = panel("fill", [gapped], () => ({ text: gapped.value }), (answer) => {
  const characters = [...gapped.value];
  const offsets = characters.flatMap((character, i) => ("_＿".includes(character) ? [i] : []));
  const rows = (answer?.blanks ?? []).map((candidates, i) =>
    choices(candidates, (value) => {
      replaceAt(gapped, characters, offsets[i], value);
      gapped.focus();
      fill();
    }),
  );
  byId("blanks").replaceChildren(...rows);
});

const [written, pinyin] = [byId("written"), byId("pinyin")];
function write(value) {
  written.value += value;
  written.scrollLeft = written.scrollWidth;
  pinyin.value = "";
  pinyin.focus();
  complete();
}
const complete = panel(
  "complete",
  [written, pinyin],
  () => ({ text: written.value, pinyin: pinyin.value }),
  (answer) => byId("candidates").replaceChildren(choices(answer?.candidates ?? [], write, true)),
);
pinyin.addEventListener("keydown", async (event) => {
  const number = event.key === "Enter" ? 1 : /^[1-5]$/.test(event.key) ? Number(event.key) : 0;
  // Safari ends a composition before its last keydown, which only the key code gives away.
  if (!number || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  await complete(); // A quick typist is ahead of the candidates on show.
  byId("candidates").querySelectorAll("button")[number - 1]?.click();
});
