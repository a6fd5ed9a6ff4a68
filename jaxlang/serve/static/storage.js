// Keeps the draft in the browser, the same in every tab.
import { byId } from "./dom.js";

const KEY = `jaxlang draft ${location.pathname}`;
let saved;

// Storage may be full or forbidden.
function attempt(action) {
  try {
    action();
    byId("unsaved").hidden = true;
  } catch {
    byId("unsaved").hidden = false;
  }
}

export function save(draft) {
  const json = JSON.stringify(draft);
  if (json !== saved) attempt(() => localStorage.setItem(KEY, (saved = json)));
}

// Calls `restore(draft)` now if one is stored, and whenever another tab changes it.
export function watch(restore) {
  const read = () =>
    attempt(() => {
      const json = localStorage.getItem(KEY);
      if (json && json !== saved) restore(JSON.parse((saved = json)));
    });
  addEventListener("storage", read);
  addEventListener("pageshow", (event) => event.persisted && read());
  read();
}
