// The filters that pick a block's rows, as controls.

import { checkbox, entry, fill, h, menu, removeButton } from "../shared/dom.js";
import { t } from "../wording/language.js";

/** With so many values, a list of ticks gets a search box, and shows the first that fit it. */
const MANY = 12;
const MOST_TICKS = 60;
const LISTS = ["is", "is_not"];

/** @param {Api["Column"]} column */
function testsFor({ type }) {
  const bounds =
    type === "date"
      ? [
          ["at_least", t("is from")],
          ["at_most", t("is up to")],
          ["above", t("is after")],
          ["below", t("is before")],
        ]
      : [
          ["at_least", t("is at least")],
          ["at_most", t("is at most")],
          ["above", t("is over")],
          ["below", t("is under")],
        ];
  return [
    ["is", t("is")],
    ["is_not", t("is not")],
    ...({ text: [["contains", t("contains")]], "yes/no": [], picture: [] }[type] ?? bounds),
    ["is_blank", t("is blank")],
    ["is_not_blank", t("is not blank")],
  ];
}

/** @param {Api["Column"]} column @param {Api["Filter"]} filter @param {(values: Api["Value"][]) => void} set @param {string} key */
function ticks(column, { values }, set, key) {
  const isFlag = column.type === "yes/no";
  const all = isFlag
    ? [1, 0]
    : [...new Set([...column.values.toSorted((a, b) => a.localeCompare(b)), ...values])];
  const nameOf = (/** @type {Api["Value"]} */ value) =>
    isFlag ? (value ? t("Yes") : t("No")) : String(value);
  const chosen = new Set(values);
  /** @param {Api["Value"]} value */
  const tick = (value) =>
    checkbox(
      nameOf(value),
      chosen.has(value),
      (isOn) => {
        chosen[isOn ? "add" : "delete"](value);
        set([...chosen]);
      },
      `${key}/${value}`,
    );
  const list = h("div.ticks");
  /** @param {string} words */
  const draw = (words) => {
    const fitting = all.filter((value) => nameOf(value).toLowerCase().includes(words.toLowerCase()));
    fill(list, fitting.filter((value, at) => at < MOST_TICKS || chosen.has(value)).map(tick));
  };
  const label = t("Search the values of {name}", column);
  const search = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    oninput: () => draw(search.value),
  });
  draw("");
  return [all.length > MANY && search, list];
}

/** @param {Api["Column"]} column @param {Api["Filter"]} filter @param {(values: Api["Value"][]) => void} set @param {string} key */
function typed(column, { test, values }, set, key) {
  const isList = LISTS.includes(test) && column.type !== "text";
  /** What is no number goes as it is, and the server says why it does not fit. @param {string} text */
  const parsed = (text) => {
    const figure = /^-?\d{1,3}(,\d{3})+(\.\d+)?$/.test(text) ? text.replaceAll(",", "") : text;
    return column.type === "number" && Number.isFinite(Number(figure)) ? Number(figure) : text;
  };
  const read = (/** @type {string} */ text) =>
    set((isList ? text.split(/, |[;，；、]\s*/) : [text]).filter(Boolean).map(parsed));
  const [year] = column.extent?.[1].match(/^\d{4}/) ?? [];
  const placeholder = year ? t("Such as {year} or {year}-03", { year }) : "";
  return entry(key, values.join(", "), read, { placeholder, "aria-label": t("Value of {name}", column) });
}

/** @param {RunView} view @param {import("./selection.js").Form} form */
export function filterControls(view, { selection, columns, change }) {
  const columnOf = (/** @type {string} */ name) => columns.find((own) => own.name === name);
  const { draft } = view.place;
  const filters = [...selection.filters, ...(draft && columnOf(draft.column) ? [draft] : [])];
  /** @param {Api["Filter"] | null} filter one that has no value yet */
  const keepDraft = (filter) => {
    view.place.draft = filter;
    view.changed();
  };

  /** @param {Api["Filter"]} filter @param {number} at */
  const row = (filter, at) => {
    const column = columnOf(filter.column);
    const drop = () =>
      filter === draft
        ? keepDraft(null)
        : change({ ...selection, filters: selection.filters.toSpliced(at, 1) });
    /** @param {Api["Filter"]} changed */
    const put = (changed) => {
      if (!changed.values.length && !changed.test.endsWith("blank")) {
        if (filter !== draft) drop();
        return keepDraft(changed);
      }
      if (filter === draft) view.place.draft = null;
      change({ ...selection, filters: selection.filters.toSpliced(at, 1, changed) });
    };
    const retest = (/** @type {Api["Test"]} */ test) =>
      put({
        ...filter,
        test,
        values: filter.values.slice(0, test.endsWith("blank") ? 0 : LISTS.includes(test) ? undefined : 1),
      });
    const isListed =
      LISTS.includes(filter.test) &&
      (column.type === "yes/no" || (column.type === "text" && column.values.length > 0));
    const set = (/** @type {Api["Value"][]} */ values) => put({ ...filter, values });
    return h(
      "div.filter",
      { role: "group", "aria-label": t("Filter on {name}", column) },
      h(
        "div.term",
        h("strong", column.name),
        menu(`test/${at}`, testsFor(column), filter.test, retest, t("Test of {name}", column)),
        removeButton(t("the filter on {name}", column), drop),
      ),
      !filter.test.endsWith("blank") && (isListed ? ticks : typed)(column, filter, set, `value/${at}`),
    );
  };
  const add = (/** @type {string} */ name) =>
    name &&
    keepDraft({
      column: name,
      test: ["number", "duration"].includes(columnOf(name).type) ? "at_least" : "is",
      values: [],
    });
  const label = t("Add a filter");
  const options = [["", `+ ${label}`], ...columns.map(({ name }) => [name, name])];
  return [filters.map(row), h("div.adder", menu("add-filter", options, "", add, label))];
}
