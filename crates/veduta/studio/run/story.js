// What a run's events add up to. It mirrors the episode machine, and touches nothing on the page.

export class Story {
  settings = {};
  revision = null;
  ending = null;
  plan = [];
  pictures = new Map();
  passages = new Map();
  /** Carriers and drafts, by their picture's id. */
  works = new Map();
  decisions = new Map();
  /** One for each call of the policy, with the events that it led to. */
  steps = [];
  #position = -1;

  /**
   * A stream that is opened again starts over, so events that were already seen are skipped.
   * @param {number} position @param {RunEvent} event
   */
  add(position, event) {
    if (position <= this.#position) return;
    this.#position = position;
    if (event.event === "called") this.steps.push({ ...event.call, reasoning: event.reasoning, events: [] });
    else this.steps.at(-1)?.events.push(event);

    switch (event.event) {
      case "started":
      case "resumed":
        this.settings = event.settings;
        this.ending = null;
        break;
      case "revising":
        this.revision = event;
        break;
      case "passage_found":
        this.passages.set(`t${this.passages.size + 1}`, event);
        break;
      case "picture_added":
        event.id = `i${this.pictures.size + 1}`;
        this.pictures.set(event.id, event);
        break;
      case "planned":
        this.plan = event.slots;
        break;
      case "composed":
      case "drafted":
        this.works.set(event.image, event);
        break;
      case "reflected":
        this.decisions.set(event.image, event);
        break;
      case "ended":
        this.ending = event;
        break;
    }
  }

  get inputs() {
    return [...this.pictures.values()].filter((picture) => picture.kind === "input");
  }

  get latestCarrier() {
    return [...this.works.values()].findLast((work) => work.event === "composed");
  }

  /** The paint jobs that await approval, as the policy wrote them. */
  get pendingJobs() {
    return [this.steps.at(-1)?.arguments?.jobs ?? []].flat();
  }

  /** The picture to show while nothing has been delivered. */
  get latestPicture() {
    const made = this.steps
      .flatMap((step) => step.events)
      .findLast((event) => ["composed", "drafted"].includes(event.event));
    return (
      made?.image ??
      this.pendingJobs[0]?.base ??
      this.#earlierVersion(this.revision?.only) ??
      this.revision?.pictures[0] ??
      (this.settings.edit ? "i1" : undefined)
    );
  }

  /** @param {string} slot */
  #earlierVersion(slot) {
    return this.revision?.pictures.find((id) => this.works.get(id)?.job?.slot === slot);
  }

  /**
   * What a picture repairs, edits or replaces.
   * @param {string} id
   */
  before(id) {
    if (this.revision?.pictures.includes(id)) return undefined;
    const job = this.works.get(id)?.job;
    return this.pictures.get(job?.base ?? this.#earlierVersion(job?.slot));
  }
}
