// Small arithmetic that every view needs.

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/**
 * The least and the greatest value, NaN aside; zeros if there is none.
 * @param {Iterable<number>} values
 * @returns {[number, number]}
 */
export function extent(values) {
  let least = Infinity;
  let most = -Infinity;
  for (const value of values) {
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return least <= most ? [least, most] : [0, 0];
}

/**
 * 0, 1, ..., count - 1.
 * @param {number} count
 */
export function upTo(count) {
  return Array.from({ length: count }, (_, index) => index);
}

/**
 * The first index below `count` for which `reached` holds, given that it holds from then on.
 * @param {number} count
 * @param {(index: number) => boolean} reached
 */
export function bisect(count, reached) {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The smallest of 1, 2, 5, 10, ... times a power of ten that is at least `rough`.
 * @param {number} rough
 */
export function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}
