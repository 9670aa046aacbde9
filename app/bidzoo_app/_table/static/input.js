// Keys, as they work on every screen.

/** Calls `handlers[key]` on a key press, until `signal` aborts. `false` leaves the key alone. */
export function onKeys(handlers, signal) {
  const listener = (event) => {
    const handler = handlers[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const modified = event.altKey || event.ctrlKey || event.metaKey;
    const lists = /Up|Down/.test(event.key) ? ", select, [role=log]" : "";
    const taken = event.target.closest(`dialog, input:not([type=checkbox])${lists}`);
    if (handler && !modified && !taken && handler() !== false) event.preventDefault();
  };
  document.addEventListener("keydown", listener, { signal });
}

/** Makes a drop-down list give the keys back after a choice, unless it is being worked by keys. */
export function passingKeys(list) {
  let byKeys = false;
  list.addEventListener("keydown", () => (byKeys = true));
  for (const type of ["pointerdown", "blur"]) list.addEventListener(type, () => (byKeys = false));
  list.addEventListener("change", () => byKeys || list.blur());
  return list;
}
