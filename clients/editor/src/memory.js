// What the browser keeps. A tab's own copy comes first, so that two tabs do not swap texts on a reload.
// The shared copy outlives the tab.

const OWN = "sessionStorage";
const SHARED = "localStorage";

export function recall(key, { tabOnly = false } = {}) {
  try {
    return JSON.parse(window[OWN].getItem(key) ?? (tabOnly ? null : window[SHARED].getItem(key)));
  } catch {
    return null;
  }
}

/** Returns false if the browser's storage is full or switched off. */
export function remember(key, value, { tabOnly = false } = {}) {
  try {
    for (const store of tabOnly ? [OWN] : [OWN, SHARED]) window[store].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** Leaves the shared copy alone if another tab wrote it. */
export function forget(key) {
  try {
    if (window[SHARED].getItem(key) === window[OWN].getItem(key)) window[SHARED].removeItem(key);
    window[OWN].removeItem(key);
  } catch {
    // Then nothing was kept.
  }
}
