// Line icons on a 24-unit grid.

const PATHS = {
  mark: "M4 21V11a8 8 0 0 1 16 0v10zM4 16h16M8.5 16a3.5 3.5 0 0 1 7 0",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  arrow: "M5 12h14M13 6l6 6-6 6",
  history: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5",
  sun: "M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
  attach: "M20 11l-8 8a5 5 0 0 1-7-7l8-8a3.4 3.4 0 0 1 5 5l-8 8a1.7 1.7 0 0 1-2.5-2.5L15 7",
  document: "M14 3H6v18h12V7zM14 3v4h4M9 12h6M9 16h6",
  options: "M4 8h9M17 8h3M4 16h3M11 16h9M15 5v6M9 13v6",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  brush: "M20 4l-9 7 2 2zM10 13c-5 0-2 5-6 6 5 2 9-1 8-4",
  undo: "M9 14L4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
  redo: "M15 14l5-5-5-5M20 9H10a6 6 0 0 0 0 12h3",
  again: "M20 5v5h-5M19.5 10A8 8 0 1 0 19 16",
  person: "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0M5 20c1-6 13-6 14 0",
  compare: "M12 3v18M8 9l-3 3 3 3M16 9l3 3-3 3",
  stop: "M7 7h10v10H7z",
  pass: "M5 12.5l4.5 4.5L19 7.5",
  fail: "M7 7l10 10M17 7L7 17",
  unchecked: "M7 12h10",
};

const SVG = "http://www.w3.org/2000/svg";

/** @param {string} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
