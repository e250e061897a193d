// Numbers with their units, to three digits as the text report has them.

/** @type {[number, string][]} */
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const COUNT_UNITS = ["", "k", "M", "G", "T", "P", "E"];

/** @param {number} value */
function threeDigits(value) {
  const size = Math.abs(value);
  if (size >= 99.95) return count(value);
  return value.toFixed(size >= 9.995 ? 1 : 2);
}

/** @param {number} seconds */
function timeUnit(seconds) {
  return TIME_UNITS.find(([size]) => Math.abs(seconds) >= size * 0.9995) ?? TIME_UNITS[3];
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds === 0) return "0 s";
  const [size, unit] = timeUnit(seconds);
  return `${unit === "ns" ? Math.round(seconds / size) : threeDigits(seconds / size)} ${unit}`;
}

/**
 * A point in time, with the digits that tell it from one `step` away.
 * @param {number} seconds
 * @param {number} step
 * @param {number} [scale] the time whose unit is taken
 */
export function instant(seconds, step, scale = seconds) {
  const [size, unit] = timeUnit(scale || step);
  const digits = Math.max(0, Math.ceil(-Math.log10(Math.max(step, 1e-9) / size) - 1e-6));
  return `${(seconds / size).toFixed(digits)} ${unit}`;
}

/** @param {number} value */
export function bytes(value) {
  const power = Math.min(6, Math.floor(Math.log2(Math.max(1, Math.abs(value))) / 10));
  const scaled = value / 1024 ** power;
  return `${Number.isInteger(scaled) ? scaled : threeDigits(scaled)} ${BYTE_UNITS[power]}`;
}

/**
 * "1,234,567". Intl would do, but takes longer to start than the rest of the page's code.
 * @param {number} value
 */
export function count(value) {
  return value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * Any number, in at most about seven characters.
 * @param {number} value
 */
export function brief(value) {
  const size = Math.abs(value);
  if (size < 1e6 && Number.isInteger(value)) return count(value);
  if (!Number.isFinite(value)) return String(value);
  if (size < 0.01 || size >= 1e21) return value.toExponential(2);
  if (size < 1) return value.toPrecision(3);
  const power = size < 1e6 ? 0 : Math.floor(Math.log10(size) / 3);
  return `${threeDigits(value / 1000 ** power)} ${COUNT_UNITS[power]}`.trim();
}

/**
 * @param {number} share 1 is the whole
 * @param {number} [digits]
 */
export function percent(share, digits = 1) {
  return `${(Number.isFinite(share) ? share * 100 : 0).toFixed(digits)}%`;
}

/**
 * A metric's value.
 * @param {number} value
 * @param {string} unit as Cube names it
 */
export function quantity(value, unit) {
  if (unit === "sec") return duration(value);
  if (unit === "bytes") return bytes(value);
  return ["occ", "#", ""].includes(unit) ? brief(value) : `${brief(value)} ${unit}`;
}

/**
 * "1 rank", "4,096 ranks".
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * "rank 3", "ranks 0–2, 7", cut after a few runs.
 * @param {number[]} ranks ascending
 */
export function rankList(ranks) {
  /** @type {[number, number][]} */
  const runs = [];
  for (const rank of ranks) {
    const last = runs.at(-1);
    if (last && last[1] === rank - 1) last[1] = rank;
    else runs.push([rank, rank]);
  }
  const words = runs.slice(0, 4).map(([from, to]) => (from === to ? from : `${from}–${to}`));
  const more = runs.length > 4 ? `, … (${count(ranks.length)} in all)` : "";
  return `${ranks.length === 1 ? "rank" : "ranks"} ${words.join(", ")}${more}`;
}

/**
 * A sentence of the server's, which keeps to ASCII for terminals, with the page's "µs".
 * @param {string} text
 */
export function withMicro(text) {
  return text.replace(/(?<=\d) us\b/g, " µs");
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A name without the parameters and outer scopes of C++, or an address beside a function:
 * "a::B::f(int), before MPI_Send at lib.so+0x2b" becomes "B::f, before MPI_Send". Without a
 * function, the address is all that tells two computations apart.
 * @param {string} name
 */
export function shortName(name) {
  if (name.startsWith("before MPI_")) return `computation ${name}`;
  if (!/::|\+0x/.test(name)) return name;
  return name
    .slice(0, 1000)
    .replace(/(, before \S+) at \S+\+0x[\da-f]+$/, "$1")
    .replace(/\((?:[^()]|\([^()]*\))*\)( const)?(?=,|$)/g, "")
    .replace(/\b(?:\w+::)+(?=\w+::)/g, "");
}
