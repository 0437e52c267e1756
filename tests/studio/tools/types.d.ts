// The types that the studio's comments name. `api.d.ts` is made from the server's OpenAPI description.

type Api = import("./api").components["schemas"];
type RunView = import("./studio/run/view.js").RunView;

/** Events have no schema, since they are whatever a release has stored. */
type RunEvent = { event: string } & Record<string, any>;
type Step = { tool: string; arguments: any; reasoning?: string; events: RunEvent[] };
type Wait = { why: string; seconds: number };
type Files = { images?: File[]; documents?: File[]; brand?: File[]; mask?: Blob };

type TagOf<Selector> = Selector extends `${infer Tag}.${string}` ? Tag : Selector;
type ElementOf<Selector> = TagOf<Selector> extends keyof HTMLElementTagNameMap
  ? HTMLElementTagNameMap[TagOf<Selector>]
  : HTMLElement;
