// Tables as CSV (RFC 4180).

/** @typedef {string | number | null} Cell */

/**
 * Text that a spreadsheet would take for a formula gets an apostrophe in front. Numbers stay.
 * @param {Cell} cell
 */
function field(cell) {
  if (typeof cell !== "string") return Number.isFinite(cell) ? String(cell) : "";
  // Some locales split at semicolons and tabs, so each of them starts a cell too.
  const text = cell.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r])/g, "$1'");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Cell[][]} rows */
export function csvText(rows) {
  return rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
}
