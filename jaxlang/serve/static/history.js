import { isComposing } from "./dom.js";

const PAUSE_MS = 1000;
const MOST_STEPS = 500;

// Undo and redo for one section. The browser's own history knows nothing of a script's edits, and
// garbles the text when it replays across one. `read()` gives a state, and `write(state)` restores it.
export class UndoHistory {
  #past = [];
  #future = [];
  #typing = {};
  #read;
  #write;

  constructor(section, read, write) {
    this.#read = read;
    this.#write = write;
    section.addEventListener("compositionstart", () => this.record());
    section.addEventListener("beforeinput", (event) => this.#beforeInput(event));
    section.addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || isComposing(event)) return;
      const key = event.key.toLowerCase();
      if (key === "z" && !event.shiftKey) this.undo();
      else if (key === "z" || (key === "y" && event.ctrlKey)) this.redo();
      else return;
      event.preventDefault();
    });
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  // Call this before a change.
  record() {
    this.#past = [...this.#past.slice(1 - MOST_STEPS), this.#read()];
    this.#future = [];
    this.#typing = {};
  }

  undo = () => this.#move(this.#past, this.#future);
  redo = () => this.#move(this.#future, this.#past);

  #move(from, to) {
    if (!from.length) return;
    this.#typing = {};
    to.push(this.#read());
    this.#write(from.pop());
  }

  #beforeInput(event) {
    const { inputType, timeStamp, target } = event;
    const replay = { historyUndo: this.undo, historyRedo: this.redo }[inputType];
    if (replay) {
      event.preventDefault();
      replay();
    } else if (!inputType.includes("Composition")) {
      const goesOn =
        /^(insertText|deleteContent)/.test(inputType) &&
        inputType === this.#typing.inputType &&
        timeStamp - this.#typing.timeStamp < PAUSE_MS &&
        target.selectionStart === target.selectionEnd;
      if (!goesOn) this.record();
      this.#typing = { inputType, timeStamp };
    }
  }
}
