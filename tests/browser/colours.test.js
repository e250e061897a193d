// The palettes as readers see them who lack one kind of cone. This needs no browser.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
const EYES = {
  normal: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  protan: [0.1523, 1.0526, -0.2049, 0.1145, 0.7863, 0.0992, -0.0039, -0.0481, 1.052],
  deutan: [0.3673, 0.8606, -0.228, 0.2801, 0.6725, 0.0474, -0.0118, 0.0429, 0.9689],
  tritan: [1.2555, -0.0767, -0.1788, -0.0784, 0.9308, 0.1476, 0.0047, 0.6914, 0.3039],
};
// The two steps to Oklab, in which a distance of 0.02 is just noticeable.
const TO_CONES = [0.4122, 0.5363, 0.0514, 0.2119, 0.6807, 0.1074, 0.0883, 0.2817, 0.63];
const TO_OKLAB = [0.2105, 0.7936, -0.0041, 1.978, -2.4286, 0.4506, 0.0259, 0.7828, -0.8087];
const LEAST_DISTANCE = 0.06;

const times = (matrix, [a, b, c]) =>
  [0, 3, 6].map((row) => matrix[row] * a + matrix[row + 1] * b + matrix[row + 2] * c);

function seen(hex, eye) {
  const linear = [...Buffer.from(hex, "hex")]
    .map((byte) => byte / 255)
    .map((value) => (value < 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  const rgb = times(eye, linear).map((value) => Math.max(0, Math.min(1, value)));
  return times(TO_OKLAB, times(TO_CONES, rgb).map(Math.cbrt));
}

const [light, dark] = readFileSync(new URL("../../web/style/theme.css", import.meta.url), "utf8")
  .split(":root[")
  .map((part) => [...part.matchAll(/--(waiting|other.*|cool-\d|warm-\d): #(\w{6})/g)]);

for (const [theme, lines] of Object.entries({ light, dark: [...light, ...dark] })) {
  test(`any two colours of the ${theme} timeline differ for every eye`, () => {
    const colours = [...new Map(lines.map(([, name, hex]) => [name, hex]))];
    assert.equal(colours.length, 15);
    for (const [kind, eye] of Object.entries(EYES)) {
      for (const [index, [name, hex]] of colours.entries()) {
        for (const [other, otherHex] of colours.slice(index + 1)) {
          const [a, b] = [seen(hex, eye), seen(otherHex, eye)];
          const distance = Math.hypot(...a.map((value, axis) => value - b[axis]));
          assert.ok(distance >= LEAST_DISTANCE, `${name} and ${other}, ${kind}: ${distance}`);
        }
      }
    }
  });
}
