// Colours for canvases. The style sheet holds those of the theme; the ramps are here.

import { clamp } from "./numbers.js";

/** @typedef {[number, number, number]} Rgb */

/** How many colours of each family the style sheet has. */
const SERIES = 6;

// Viridis and a light-to-dark heat ramp. Both change steadily in lightness, so they keep their
// order with any kind of colour blindness, and in grey print.
const VIRIDIS = [
  "#440154",
  "#472d7b",
  "#3b528b",
  "#2c728e",
  "#21918c",
  "#28ae80",
  "#5ec962",
  "#addc30",
  "#fde725",
].map(parse);
const HEAT = ["#fdf0c8", "#fbd17f", "#f7a654", "#ec7347", "#cf4654", "#9c2a6b", "#5c1a6e"].map(
  parse,
);

/** @type {Map<string, string>} */
const known = new Map();

export function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

/**
 * The value of a variable of the style sheet in the present theme.
 * @param {string} name without its dashes
 */
export function token(name) {
  const key = `${isDark()} ${name}`;
  const value =
    known.get(key) ??
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  known.set(key, value);
  return value;
}

/**
 * @param {string} hex as in "#0072b2"
 * @returns {Rgb}
 */
export function parse(hex) {
  const value = Number.parseInt(hex.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/** @param {string} name */
export function rgb(name) {
  return parse(token(name));
}

/** @param {Rgb} colour */
export function css(colour) {
  return `rgb(${colour.map(Math.round).join(" ")})`;
}

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} share of `to`
 * @returns {Rgb}
 */
export function mix(from, to, share) {
  return [
    from[0] + (to[0] - from[0]) * share,
    from[1] + (to[1] - from[1]) * share,
    from[2] + (to[2] - from[2]) * share,
  ];
}

/**
 * The colour of the n-th category. After the first round come pale mixtures.
 * @param {number} index
 * @param {"cool" | "warm"} [family] by default they take turns
 * @returns {Rgb}
 */
export function series(index, family) {
  if (!family) return series(index >> 1, index % 2 ? "warm" : "cool");
  const round = Math.floor(index / SERIES);
  const [base, other] = [index, index + round].map((at) => rgb(`${family}-${at % SERIES}`));
  return round ? mix(mix(base, other, 0.4), rgb("panel"), 0.3) : base;
}

/**
 * @param {Rgb[]} stops
 * @param {number} share
 */
function along(stops, share) {
  const place = clamp(share || 0, 0, 1) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  return mix(stops[below], stops[below + 1], place - below);
}

/** @param {number} share from 0 to 1 */
export function viridis(share) {
  return along(VIRIDIS, share);
}

/**
 * A ramp whose low end is near the background, so that large values stand out in either theme.
 * @param {number} share from 0 to 1
 */
export function heat(share) {
  return along(HEAT, isDark() ? 1 - share : share);
}

/**
 * Black or white, whichever reads better on a colour.
 * @param {Rgb} colour
 */
export function inkOn([red, green, blue]) {
  return 0.299 * red + 0.587 * green + 0.114 * blue > 132 ? "#10151f" : "#ffffff";
}
