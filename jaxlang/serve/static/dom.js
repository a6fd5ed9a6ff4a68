export const byId = (id) => document.getElementById(id);
export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

// Strings become text nodes, so nothing typed is ever read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Like replaceChildren, but the nodes that stay are not laid out again.
export function setChildren(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// Assigning the same text would make a screen reader say it again.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Safari ends a composition before its last keydown, which only the key code gives away.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// Calls `changed` after each edit, but not while an input method is still composing.
export function onEdit(field, changed) {
  field.addEventListener("input", (event) => event.isComposing || changed());
  field.addEventListener("compositionend", changed);
}

export function candidateButton({ value, probability }, onclick) {
  return element("button", { onclick, value }, value, element("small", {}, percent(probability)));
}
