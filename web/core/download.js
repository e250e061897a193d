// Hands files to the browser, named after the run.

import { csvText } from "./csv.js";

let stem = "ranktrace";

/** @param {string} input the name of the trace or profile */
export function nameDownloads(input) {
  stem = input.replace(/\.\w+$/, "").replace(/[^\w.-]+/g, "_") || stem;
}

/**
 * @param {string} name
 * @param {Blob} content
 */
export function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = `${stem}-${name}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {string} name
 * @param {import("./csv.js").Cell[][]} rows
 */
export function downloadCsv(name, rows) {
  download(`${name}.csv`, new Blob([csvText(rows)], { type: "text/csv" }));
}
