// Documents as the tables that were read from them, with what the user can correct.

import { counted, t } from "../wording/language.js";
import { say } from "../wording/messages.js";
import { entry, field, grid, h, menu } from "./dom.js";

const SHOWN_ASIDE = 12;

/** @param {Api["Column"]} column */
function typeName({ type, unit }) {
  const names = {
    number: t("Number"),
    date: t("Date"),
    duration: t("Duration"),
    text: t("Text"),
    "yes/no": t("Yes or no"),
    picture: t("Picture"),
  };
  return unit ? `${names[type]}, ${unit}` : names[type];
}

/** "Sheet1!row 3" and "row 3" are both the third. @param {string} place */
export const rowNumber = (place) => place.match(/row (\d+)$/)?.[1] ?? place;

/** @param {Api["SetAside"][]} rows */
function setAside(rows) {
  const reasons = {
    title: t("a title"),
    note: t("a note"),
    total: t("a total"),
    hidden: t("hidden"),
    "struck out": t("struck out"),
    "repeated header": t("a repeated header"),
  };
  /** @param {Api["SetAside"]} row */
  const line = ({ place, why, text }) => {
    const [kind, name] = place.split(" ");
    const where = kind === "row" ? t("Row {name}", { name }) : t("Column {name}", { name });
    return h("li", h("span.hint", `${where} · ${reasons[why]} `), text);
  };
  return (
    rows.length > 0 &&
    h(
      "details.aside",
      { open: rows.length <= 4 },
      h("summary", counted(rows.length, "1 row is set aside", "{n} rows are set aside")),
      h("ul", rows.slice(0, SHOWN_ASIDE).map(line), rows.length > SHOWN_ASIDE && h("li", "…")),
    )
  );
}

/**
 * @param {Api["Sampled"]} table @param {Api["Corrections"] | undefined} ofFile none where it cannot be corrected
 * @param {(file: string, corrections: Api["Corrections"]) => unknown} correct
 */
function card(table, ofFile, correct) {
  const { name, sheet, source, header } = table;
  const own = ofFile?.sheets?.[sheet] ?? { ...ofFile, sheets: undefined };
  /** @param {Api["Corrections"]} change */
  const amend = (change) =>
    correct(
      source,
      sheet
        ? { ...ofFile, sheets: { ...ofFile.sheets, [sheet]: { ...own, ...change } } }
        : { ...own, ...change },
    );

  /** @param {Api["Column"]} column */
  const heading = (column) => {
    const given = own.types?.[column.name];
    const types = [
      ["", given ? t("Automatic") : typeName(column)],
      ["text", t("Read as text")],
      ["number", t("Read as numbers")],
      ["day_first", t("Dates, day first")],
      ["month_first", t("Dates, month first")],
    ];
    /** @param {Api["ColumnType"] | ""} type */
    const retype = (type) => amend({ types: { ...own.types, [column.name]: type || undefined } });
    const label = t("Type of {name}", column);
    return [
      h("span", column.name),
      ofFile ? menu(`${name}/${column.name}`, types, given, retype, label) : h("span.hint", typeName(column)),
    ];
  };
  const marks = [
    ["", t("Automatic")],
    ["point", "1,234.5"],
    ["comma", "1.234,5"],
  ];
  const headerRow = own.header_row ?? header.at(-1) ?? 0;
  const setHeader = (/** @type {string} */ row) => amend({ header_row: row === "" ? null : Number(row) });
  const columns = table.columns.slice(0, table.sample[0]?.cells.length);
  return h(
    "section.table-card",
    h(
      "header",
      h("div", h("h3", name), h("p.hint", `${source} · `, counted(table.rows, "1 row", "{n} rows"))),
      ofFile && [
        field(t("Header row"), entry(`${name}/header`, headerRow, setHeader, { type: "number", min: 0 })),
        field(
          t("Decimal mark"),
          menu(`${name}/mark`, marks, own.decimal_mark, (mark) => amend({ decimal_mark: mark || null })),
        ),
      ],
    ),
    grid(
      name,
      [t("Row"), ...columns.map(heading)],
      table.sample.map(({ place, cells }) => [rowNumber(place), ...cells]),
    ),
    setAside(table.set_aside),
    table.notes.map((note) => h("p.hint.note", say(note))),
  );
}

/** @param {Api["Tables"]} read @param {Parameters<typeof card>[2]} correct */
export const tableCards = ({ tables, corrections }, correct) =>
  tables.map((table) => card(table, corrections[table.source], correct));
