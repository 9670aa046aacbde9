// What the browser remembers: for good, or with `tabOnly` while this tab lives.

const storage = (tabOnly) => (tabOnly ? sessionStorage : localStorage);
const whileOff = new Map(); // For a browser whose storage is switched off.

export function recall(key, tabOnly = false) {
  try {
    return whileOff.get(key) ?? storage(tabOnly).getItem(key);
  } catch {
    return null;
  }
}

export function keep(key, text, tabOnly = false) {
  try {
    storage(tabOnly).setItem(key, text);
  } catch {
    whileOff.set(key, text);
  }
}
