// A block's measures, groups and order, as controls.

import { entry, field, h, menu, removeButton } from "../shared/dom.js";
import { t } from "../wording/language.js";
import { filterControls } from "./filters.js";

/** @typedef {Required<Api["Selection"]>} Selection */
/** @typedef {{ selection: Selection, columns: Api["Column"][], change: (changed: Selection) => void }} Form */

const MAX_GROUPS = 3;
const MAX_MEASURES = 6;

/** @param {Api["Column"]} column */
const isAmount = ({ type }) => type === "number" || type === "duration";
/** @param {Api["Column"][]} columns */
const named = (columns) => columns.map(({ name }) => [name, name]);
/** @param {Api["Column"]} column */
const hasSteps = ({ grain }) => ["quarter", "month", "day", "time"].includes(grain);

/** Days are too many to show one by one. @param {Api["Column"]} column @param {boolean} isSummed @returns {Api["Term"]} */
const groupOf = (column, isSummed) => ({
  column: column.name,
  step: isSummed && ["day", "time"].includes(column.grain) ? "month" : null,
});

/**
 * The selection with other terms. Dates run in their own order, and other groups largest first.
 * @param {Form} form @param {Partial<Selection>} terms
 */
function retermed({ selection, columns, change }, terms) {
  const changed = { ...selection, ...terms };
  const { groups, measures } = changed;
  const { order } = selection;
  const runsInTime = columns.find(({ name }) => name === groups[0]?.column)?.type === "date";
  const measure = order && order.by - selection.groups.length;
  if (!groups.length)
    Object.assign(changed, measures[0]?.aggregate ? { order: null, limit: null } : { order: null });
  else if (groups[0].column !== selection.groups[0]?.column || groups.length !== selection.groups.length) {
    const isRanked = measures.length > 0 && (changed.limit || (!runsInTime && groups.length === 1));
    changed.order = isRanked
      ? { by: groups.length, descending: !(measure >= 0 && order?.descending === false) }
      : null;
  } else if (order && measure >= 0) {
    changed.order = measures.length
      ? { ...order, by: groups.length + Math.min(measure, measures.length - 1) }
      : null;
  }
  change(changed);
}

/** @param {string} key @param {string} label @param {string[][]} options @param {(name: string) => void} add */
const adder = (key, label, options, add) =>
  options.length > 0 &&
  h(
    "div.adder",
    menu(key, [["", `+ ${label}`], ...options], "", (name) => name && add(name), label),
  );

/** @param {Form} form */
function measureControls(form) {
  const { measures } = form.selection;
  const amounts = form.columns.filter(isAmount);
  const aggregates = [
    ...(amounts.length
      ? [
          ["sum", t("Sum")],
          ["mean", t("Average")],
          ["median", t("Median")],
          ["minimum", t("Lowest")],
          ["maximum", t("Highest")],
        ]
      : []),
    ["count", t("Count of rows")],
    ["different", t("Different values")],
    ...(amounts.length ? [["", t("Each row’s own")]] : []),
  ];
  /** @param {Api["Term"]} measure @param {Api["Summary"] | null} aggregate @returns {Api["Term"]} */
  const summed = ({ column }, aggregate) => {
    const fitting = aggregate === "different" ? form.columns : amounts;
    const own = fitting.find(({ name }) => name === column) ?? fitting[0];
    return { aggregate, column: aggregate === "count" ? null : own.name };
  };
  /** @param {Api["Term"]} measure @param {number} at */
  const row = (measure, at) => {
    /** Either all are summed up, or none is. @param {Api["Summary"] | ""} aggregate */
    const sumUp = (aggregate) => {
      const isAffected = (/** @type {Api["Term"]} */ own) => own === measure || !aggregate || !own.aggregate;
      retermed(form, {
        measures: measures.map((own) => (isAffected(own) ? summed(own, aggregate || null) : own)),
      });
    };
    const pick = (/** @type {string} */ column) =>
      retermed(form, { measures: measures.with(at, { ...measure, column }) });
    const fitting = form.columns.filter(
      (own) => isAmount(own) || own.name === measure.column || measure.aggregate === "different",
    );
    return h(
      "div.term",
      menu(`aggregate/${at}`, aggregates, measure.aggregate, sumUp, t("Aggregate {n}", { n: at + 1 })),
      measure.column &&
        menu(`measure/${at}`, named(fitting), measure.column, pick, t("Measure {n}", { n: at + 1 })),
      measures.length > 1 &&
        removeButton(measure.column ?? t("Count of rows"), () =>
          retermed(form, { measures: measures.toSpliced(at, 1) }),
        ),
    );
  };
  const spare = amounts.filter(({ name }) => measures.every(({ column }) => column !== name));
  const kind = measures[0]?.aggregate;
  const aggregate = ["count", "different"].includes(kind) ? "sum" : kind;
  const add = (/** @type {string} */ column) =>
    retermed(form, {
      measures: [...measures, column === "*" ? { aggregate: "count" } : { column, aggregate }],
    });
  const options = [...named(spare), ...(measures.length ? [] : [["*", t("Count of rows")]])];
  return [
    measures.map(row),
    measures.length < MAX_MEASURES && adder("add-measure", t("Add a measure"), options, add),
  ];
}

/** @param {Form} form */
function groupControls(form) {
  const { groups, measures } = form.selection;
  const isSummed = Boolean(measures[0]?.aggregate);
  const spare = form.columns.filter(
    ({ name, type }) => type !== "picture" && groups.every(({ column }) => column !== name),
  );
  const columnOf = (/** @type {string} */ name) => form.columns.find((own) => own.name === name);
  const steps = [
    ["", t("As written")],
    ["day", t("Day")],
    ["week", t("Week")],
    ["month", t("Month")],
    ["quarter", t("Quarter")],
    ["year", t("Year")],
    ["weekday", t("Weekday")],
    ["hour", t("Hour")],
  ];
  /** @param {Api["Term"]} group @param {number} at */
  const row = (group, at) => {
    const column = columnOf(group.column);
    const put = (/** @type {Api["Term"]} */ own) => retermed(form, { groups: groups.with(at, own) });
    const coarse = { quarter: ["year"], month: ["quarter", "year"] }[column.grain];
    const fitting = steps.filter(
      ([step]) =>
        !step ||
        step === group.step ||
        (coarse?.includes(step) ?? (step !== "hour" || column.grain === "time")),
    );
    const options = named(form.columns.filter((own) => own === column || spare.includes(own)));
    return h(
      "div.term",
      menu(
        `group/${at}`,
        options,
        group.column,
        (name) => put(groupOf(columnOf(name), isSummed)),
        t("Group {n}", { n: at + 1 }),
      ),
      hasSteps(column) &&
        menu(
          `step/${at}`,
          fitting,
          group.step,
          (step) => put({ ...group, step: step || null }),
          t("Step of {name}", column),
        ),
      groups.length + measures.length > 1 &&
        removeButton(group.column, () => retermed(form, { groups: groups.toSpliced(at, 1) })),
    );
  };
  const add = (/** @type {string} */ name) =>
    retermed(form, { groups: [...groups, groupOf(columnOf(name), isSummed)] });
  return [
    groups.map(row),
    groups.length < MAX_GROUPS && adder("add-group", t("Add a group"), named(spare), add),
  ];
}

/** @param {Form} form */
function orderControls({ selection, columns, change }) {
  const { groups, measures, order, limit } = selection;
  /** @param {Api["Term"]} term @param {number} by */
  const ways = ({ column }, by) => {
    const isDate = columns.find(({ name }) => name === column)?.type === "date";
    const [up, down] =
      by >= groups.length
        ? [t("Smallest first"), t("Largest first")]
        : isDate
          ? [t("Earliest first"), t("Latest first")]
          : [t("A to Z"), t("Z to A")];
    const lead =
      (by < groups.length ? groups : measures).length > 1 ? `${column ?? t("Count of rows")}: ` : "";
    return [
      [`${by} down`, lead + down],
      [`${by} up`, lead + up],
    ];
  };
  const options = [["", t("Automatic")], ...[...groups, ...measures].flatMap(ways).toReversed()];
  const sort = (/** @type {string} */ way) =>
    change({
      ...selection,
      order: way ? { by: Number.parseInt(way, 10), descending: way.endsWith("down") } : null,
    });
  // A number of rows alone would leave it to chance which they are.
  const ranked = order ?? (measures.length ? { by: groups.length, descending: true } : null);
  const cut = (/** @type {string} */ count) =>
    change({ ...selection, order: count ? ranked : order, limit: Number(count) || null });
  return (
    groups.length > 0 &&
    h(
      "div.pair",
      field(
        t("Order"),
        menu("order", options, order && `${order.by} ${order.descending ? "down" : "up"}`, sort),
      ),
      field(t("At most"), entry("limit", limit, cut, { type: "number", min: 1, placeholder: t("All") })),
    )
  );
}

/** A first look at another table. @param {Api["Choice"]} table @returns {Selection} */
function fresh({ name, columns }) {
  const label =
    columns.find(({ type, values }) => type === "text" && values.length > 1) ??
    columns.find(({ type }) => type === "date");
  const amount = columns.find(isAmount);
  return {
    table: name,
    groups: label ? [groupOf(label, true)] : [],
    measures: [amount ? { column: amount.name, aggregate: "sum" } : { aggregate: "count" }],
    filters: [],
    order: label?.type === "text" ? { by: 1, descending: true } : null,
    limit: label?.values.length >= 20 ? 20 : null,
  };
}

/** @param {RunView} view @param {Api["Selection"]} given @param {(changed: Selection) => void} change */
export function selectionControls(view, given, change) {
  const { tables } = view.understood;
  const table = tables.find(({ name }) => name === given.table);
  const form = { selection: /** @type {Selection} */ (given), columns: table.columns, change };
  const names = tables
    .filter((own) => own === table || !own.is_result)
    .map((own) => [own.name, own.is_result ? t("The rows as worked out") : own.name]);
  const pick = (/** @type {string} */ name) => change(fresh(tables.find((own) => own.name === name)));
  /** @param {string} legend @param {any} controls */
  const part = (legend, controls) => h("fieldset", h("legend", legend), controls);
  return [
    names.length > 1 && field(t("From"), menu("table", names, table.name, pick)),
    part(t("Measure"), measureControls(form)),
    part(t("Group by"), groupControls(form)),
    part(t("Filters"), filterControls(view, form)),
    orderControls(form),
  ];
}
