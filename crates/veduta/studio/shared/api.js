// The server's runs API.

import { language, t } from "../wording/language.js";
import { learnMessages, say } from "../wording/messages.js";

/** @param {string} path @param {Record<string, unknown>} [query] */
function address(path, query = {}) {
  const given = Object.entries({ ...query, messages: language() !== "en" || undefined });
  const pairs = given
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, String(value)]);
  return `/api/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

/** @param {string} path @param {RequestInit & { query?: Record<string, unknown> }} [options] */
async function send(path, { query, ...options } = {}) {
  const response = await fetch(address(path, query), options).catch(() => {
    throw new Error(t("Veduta does not answer. Check that “veduta serve” is still running."));
  });
  if (response.ok) return response;
  const body = learnMessages(await response.json().catch(() => null));
  throw new Error(say(body?.error?.message ?? `${response.status} ${response.statusText}`));
}

/** @type {(...given: Parameters<typeof send>) => Promise<any>} */
const call = async (path, options) => learnMessages(await (await send(path, options)).json());

/** @param {string} path @param {object} body */
const post = (path, body) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** @param {Record<string, (string | Blob)[]>} fields */
function formOf(fields) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) for (const value of values) body.append(name, value);
  return body;
}

/** @param {string} run */
const runPath = (run) => `runs/${encodeURIComponent(run)}`;

/** @type {() => Promise<Api["Config"]>} */
export const getConfig = () => call("config");
/** @type {(query: { q?: string, before?: string, limit: number }) => Promise<Api["Listed"][]>} */
export const listRuns = (query) => call("runs", { query: { ...query, latest: true } });
/** @type {(run: string) => Promise<Api["Version"][]>} */
export const listVersions = (run) => call(`${runPath(run)}/versions`);
/** @type {(run: string) => Promise<Api["Manifest"]>} */
export const getManifest = (run) => call(runPath(run));
/** @type {(run: string) => Promise<Api["View"]>} */
export const getView = (run) => call(`${runPath(run)}/view`, { query: { language: language() } });
/** @type {(run: string, number: number) => Promise<Api["Spot"][]>} */
export const getSpots = (run, number) => call(`${runPath(run)}/spots/${number}`);
/** @type {(run: string, query: { image: number, block: number, mark: number }) => Promise<Api["Behind"]>} */
export const getRows = (run, query) => call(`${runPath(run)}/rows`, { query });
/** @param {string} run */
export const stopRun = (run) => post(`${runPath(run)}/stop`, {});
/** @param {string} run @param {Api["Resumption"]} changes */
export const resumeRun = (run, changes) => post(`${runPath(run)}/resume`, changes);
/** @type {() => Promise<Api["Member"][]>} */
export const listCast = () => call("cast");
/** @param {Api["Keepsake"]} saved */
export const saveToCast = (saved) => post("cast", saved);

/** @type {(asked: Api["Asked"], documents?: File[]) => Promise<Api["Tables"]>} */
export const readTables = (asked, documents = []) =>
  call("tables", {
    method: "POST",
    body: formOf({ asked: [JSON.stringify({ ...asked, language: language() })], document: documents }),
  });

/** A picture that the browser cannot show, as a PNG. @param {File} file */
export const getPreview = async (file) =>
  (await send("preview", { method: "POST", body: formOf({ image: [file] }) })).blob();

/** @param {string} blob */
export const blobUrl = (blob) => `/api/blobs/${encodeURIComponent(blob)}`;
/** @param {string} run @param {string} name */
export const fileUrl = (run, name) => `/api/${runPath(run)}/files/${name}`;
/** @param {string} run */
export const coverUrl = (run) => `/api/${runPath(run)}/cover`;
/** @param {string} run */
export const pageOf = (run) => `#/${runPath(run)}`;

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
/** It changes only once a run is known to have begun, so sending again after a lost answer pays for nothing twice. */
let key = newKey();

/** @param {Api["Order"]} order @param {Files} [files] @returns {Promise<string>} the run's id */
export async function createRun(order, { images = [], documents = [], brand = [], mask } = {}) {
  const masks = mask ? [new File([mask], "mask.png")] : [];
  const body = formOf({
    order: [JSON.stringify(order)],
    image: images,
    document: documents,
    brand,
    mask: masks,
  });
  const { run } = await call("runs", { method: "POST", body, headers: { "Idempotency-Key": key } });
  key = newKey();
  return run;
}

/** Starts a run, and resolves once its page is shown. @type {(...given: Parameters<typeof createRun>) => Promise<void>} */
export const startRun = async (order, files) => goTo(await createRun(order, files));

/** @param {string} run @returns {Promise<void>} once its page is shown */
export function goTo(run) {
  if (location.hash === pageOf(run)) return Promise.resolve();
  location.hash = pageOf(run);
  return new Promise((resolve) => addEventListener("shown", () => resolve(), { once: true }));
}

/**
 * Streams a run's events from its start, until it rests or `signal` aborts.
 * @param {string} run @param {AbortSignal} signal
 * @param {{ onEvent(position: number, event: RunEvent): void, onEnd(): void, onConnection(isUp: boolean): void, onWait(wait: Wait): void }} heard
 */
export function followRun(run, signal, { onEvent, onEnd, onConnection, onWait }) {
  if (signal.aborted) return;
  const stream = new EventSource(address(`${runPath(run)}/events`));
  stream.onmessage = (message) =>
    onEvent(Number(message.lastEventId), learnMessages(JSON.parse(message.data)));
  stream.onopen = () => onConnection(true);
  // The browser reconnects by itself, unless the server refused the stream.
  stream.onerror = () => (stream.readyState === EventSource.CLOSED ? onEnd() : onConnection(false));
  stream.addEventListener("waiting", (message) => onWait(learnMessages(JSON.parse(message.data))));
  stream.addEventListener("end", () => {
    stream.close();
    onEnd();
  });
  signal.addEventListener("abort", () => stream.close());
}
