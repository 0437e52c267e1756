// What the parts of a run's page read, and the actions that they share.

import {
  blobUrl,
  createRun,
  followRun,
  getManifest,
  getView,
  goTo,
  listVersions,
  resumeRun,
  stopRun,
} from "../shared/api.js";
import { h } from "../shared/dom.js";
import { statusOf } from "../shared/status.js";
import { t } from "../wording/language.js";
import { say } from "../wording/messages.js";
import { Story } from "./story.js";

/** Where the user is on the page. It lasts from one version of a picture to the next. */
class Place {
  /** @type {string | null} */
  tab = null;
  /** Among the delivered pictures, from 0. @type {number | null} */
  image = null;
  /** From 1. */
  block = 1;
  /** A filter that has no value yet. @type {Api["Filter"] | null} */
  draft = null;
  /** The `data-key` of the spot on the picture that is to get the focus back. @type {string | null} */
  spot = null;
  /** The versions that were undone, the latest last. @type {string[]} */
  undone = [];
  /** A change that was asked for while another was under way. @type {Api["Order"] | null} */
  waiting = null;

  /** @param {string} [family] its first version */
  constructor(family) {
    this.family = family;
  }
}

let place = new Place();

/** @param {string} id @returns {Promise<[Api["Manifest"], Api["View"], Api["Version"][]]>} */
const load = (id) => Promise.all([getManifest(id), getView(id), listVersions(id)]);

export class RunView {
  story = new Story();
  isConnected = true;
  /** A painting that is under way is waited for, as it is paid for already. */
  isStopping = false;
  isChanging = false;
  /** Why the last change by hand was not made. */
  problem = "";
  /** A draft or a piece of evidence that the user put on the stage. @type {string | null} */
  picked = null;
  /** A rate limit that is being waited out. @type {Wait & { until: number } | null} */
  wait = null;
  onChange = () => {};
  #isDrawDue = false;
  #isRefreshing = false;

  /** @param {Awaited<ReturnType<typeof load>>} loaded @param {Api["Config"]} config @param {AbortSignal} signal */
  constructor([manifest, understood, versions], config, signal) {
    this.manifest = manifest;
    this.understood = understood;
    this.versions = versions;
    this.config = config;
    this.signal = signal;
    this.id = manifest.run;
    // The run may have ended between the two answers.
    this.isLive =
      ["queued", "running"].includes(manifest.status) ||
      understood.pictures.length !== manifest.images.length;
    if (place.family !== versions[0].run) place = new Place(versions[0].run);
    this.place = place;
  }

  /** With its picture ready to show. @param {string} id @param {Api["Config"]} config @param {AbortSignal} signal */
  static async open(id, config, signal) {
    const view = new RunView(await load(id), config, signal);
    if (view.result)
      await h("img", { src: blobUrl(view.result.blob) })
        .decode()
        .catch(() => {});
    return view;
  }

  get status() {
    if (!this.isLive) return statusOf(this.manifest);
    if (!this.isConnected) return "reconnecting";
    if (this.isStopping) return "stopping";
    return this.manifest.status === "queued" && !this.story.steps.length ? "queued" : "running";
  }

  get delivered() {
    return this.isLive ? [] : this.manifest.images;
  }

  /** The delivered picture that is being worked on. Until the user picks one, the panel that was changed. */
  get result() {
    const changed = this.delivered.findIndex(
      (image) => image.slot && image.slot === this.story.revision?.only,
    );
    const at = Math.min(this.place.image ?? Math.max(changed, 0), this.delivered.length - 1);
    return at < 0 ? undefined : { ...this.delivered[at], ...this.understood.pictures[at], number: at + 1 };
  }

  /** The id of the picture on the stage. */
  get shown() {
    return this.picked ?? this.result?.id ?? this.story.latestPicture;
  }

  /** A run that has stopped is resumed, and not changed. */
  get isChangeable() {
    return Boolean(this.result) && this.status !== "review";
  }

  /** @param {string | null} id a picture of the run's, or none for its result */
  pick(id) {
    const at = this.delivered.findIndex((image) => image.id === id);
    this.picked = at < 0 ? id : null;
    if (at >= 0) this.place.image = at;
    this.changed();
    document.querySelector(".stage").scrollIntoView({ block: "nearest" });
  }

  /** Events come in bursts, so they are drawn once a frame. */
  changed() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      if (!this.signal.aborted) this.onChange();
    });
  }

  follow() {
    followRun(this.id, this.signal, {
      onEvent: (position, event) => {
        this.story.add(position, event);
        if (this.wait?.until < Date.now()) this.wait = null;
        if (this.isLive && ["drafted", "observed"].includes(event.event)) this.#refreshUsage();
        this.changed();
      },
      onConnection: (isConnected) => {
        this.isConnected = isConnected;
        this.changed();
      },
      onWait: ({ why, seconds }) => {
        this.wait = { why, seconds, until: Date.now() + (seconds - 1) * 1000 };
        this.changed();
      },
      onEnd: () => this.isLive && this.#settle().catch((error) => this.fail(error)),
    });
  }

  async #refreshUsage() {
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    const manifest = await getManifest(this.id).catch(() => null);
    this.#isRefreshing = false;
    if (manifest && this.isLive) this.manifest = manifest;
    this.changed();
  }

  async #settle() {
    [this.manifest, this.understood, this.versions] = await load(this.id);
    this.isLive = false;
    this.changed();
  }

  /** @param {Error} error */
  fail(error) {
    this.problem = error.message;
    this.changed();
  }

  async stop() {
    await stopRun(this.id);
    this.isStopping = true;
    this.changed();
  }

  /** @param {Api["Resumption"]} changes */
  async resume(changes) {
    await resumeRun(this.id, changes);
    Object.assign(this, { isLive: true, isStopping: false, picked: null });
    this.follow();
    this.changed();
  }

  /** Makes a version that needs no model, and shows it. @param {Api["Order"]} order @param {Files} [files] */
  async revise(order, files) {
    Object.assign(this, { isChanging: true, problem: "" });
    this.changed();
    try {
      const run = await createRun({ ...order, revises: this.id, wait: true }, files);
      const { images, message } = await getManifest(run);
      if (!images.length) throw new Error(say(message) ?? t("No picture was made"));
      this.place.undone = [];
      if (!this.signal.aborted) await goTo(run);
    } catch (error) {
      this.place.waiting = null;
      throw error;
    } finally {
      this.isChanging = false;
      this.changed();
    }
  }

  /** A change by hand. @param {Api["Adjustment"]} adjust @param {Api["Order"]} [look] any new theme or size */
  adjust(adjust, look) {
    const order = { ...look, adjust: { picture: this.result.picture, ...adjust } };
    // A mark's number and a block's place would mean something else in the next version.
    const stillHolds = adjust.remove === undefined && !adjust.delete && !adjust.move_to;
    if (!this.isChanging) this.revise(order).catch((error) => this.fail(error));
    else if (stillHolds) this.place.waiting = order;
  }

  takeUpWaiting() {
    const { waiting } = this.place;
    this.place.waiting = null;
    if (waiting && this.isChangeable) this.revise(waiting).catch((error) => this.fail(error));
  }
}
