// What this browser remembers. Storage may be blocked, and then a choice lasts until the page closes.

const chosen = new Map();

/** @param {string} name @param {any} fallback */
export function preference(name, fallback) {
  try {
    return chosen.get(name) ?? JSON.parse(localStorage.getItem(`veduta.${name}`)) ?? fallback;
  } catch {
    return fallback;
  }
}

/** @param {string} name @param {unknown} value */
export function prefer(name, value) {
  chosen.set(name, value);
  try {
    localStorage.setItem(`veduta.${name}`, JSON.stringify(value));
  } catch {
    // `chosen` still has it.
  }
}

/** @param {Api["Config"]} config */
export const asksBeforePainting = (config) => Boolean(config.painter) && preference("review", true);
