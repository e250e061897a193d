// Runs tests against the real page. They share one browser, which ends with the last of them.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "./chromium.js";
import { addressOf, stopServers } from "./inputs.js";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

const scenarios = [];
const faults = [];
let browser = null;
let sharedPage = null;
let idle;

/** A new page costs more than most tests, so all share one. */
async function thePage() {
  if (sharedPage) return sharedPage;
  browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1400, height: 840 } });
  page.setDefaultTimeout(PATIENCE_MS);
  page.setDefaultNavigationTimeout(120_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    if (/Content.Security.Policy/.test(message.text())) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!/^(http:\/\/127\.0\.0\.1:|file:|data:|blob:)/.test(request.url())) {
      faults.push(`asked for ${request.url()}`);
    }
  });
  return (sharedPage = page);
}

/** Repeats a check until it passes, since the page answers in its own time. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Waits until an element's text, with single spaces, has a string or a pattern. */
export function shows(locator, expected) {
  return eventually(async () => {
    const text = (await locator.innerText()).replace(/\s+/g, " ");
    if (expected instanceof RegExp) assert.match(text, expected);
    else assert.ok(text.includes(expected), `"${expected}" is not in "${text}"`);
  });
}

class Viewer {
  constructor(page, address, way) {
    Object.assign(this, { page, address, way });
    // These are polled, and getByRole works out the role of every element each time.
    this.tooltip = page.locator("[role=tooltip]:not([hidden])");
    this.legend = page.locator("[role=group][aria-label=Legend]");
    this.canvas = page.locator("[role=application]").first();
  }

  /** Follows a link, with the focus and the mouse nowhere. */
  async open(fragment = "") {
    await this.page.mouse.move(0, 0);
    await this.page.goto(`${this.address}#${fragment}`);
    await this.page.evaluate(() => document.activeElement.blur());
  }

  card(name) {
    return this.page.locator(`section[aria-label="${name}"]`);
  }

  click(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).click();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Waits until a key of the URL has a value. */
  holds(key, expected) {
    return eventually(() => {
      assert.equal(new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get(key), expected);
    });
  }

  /** Points at a place of the view's canvas until the tooltip has a text. */
  tells(position, expected) {
    return eventually(async () => {
      await this.canvas.hover({ position });
      assert.match((await this.tooltip.allInnerTexts()).join().replace(/\s+/g, " "), expected);
    });
  }

  /** The bytes of the file that a button saves. */
  async saved(name, within) {
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.click(name, within),
    ]);
    return readFile(await download.path());
  }

  /** The colours of some pixels side by side in the view's canvas, as the style sheet has them. */
  colours(x, y, count) {
    return this.canvas.evaluate(
      (canvas, [x, y, count]) => {
        const { data } = canvas.getContext("2d").getImageData(x, y, count, 1);
        const hex = [...data].map((part) => part.toString(16).padStart(2, "0"));
        return Array.from(
          { length: count },
          (_, at) => `#${hex.slice(4 * at, 4 * at + 3).join("")}`,
        );
      },
      [x, y, count],
    );
  }

  token(name) {
    return this.page.evaluate(
      (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`),
      name,
    );
  }

  /** Waits until a pixel of the view's canvas has one of the style sheet's colours. */
  paints(x, y, token) {
    return eventually(async () =>
      assert.deepEqual(await this.colours(x, y, 1), [await this.token(token)]),
    );
  }
}

async function play({ input, way, body }) {
  clearTimeout(idle);
  try {
    const address = await addressOf(input, way);
    await body(new Viewer(await thePage(), address, way));
    assert.deepEqual(faults, []);
  } finally {
    faults.length = 0;
    idle = setTimeout(() => {
      browser?.close();
      browser = sharedPage = null;
      stopServers();
    }, 500);
  }
}

/** Those of one URL run one after the other, so that it loads once. */
function registerScenarios() {
  scenarios.sort((a, b) => b.way.localeCompare(a.way) || a.input.localeCompare(b.input));
  for (const one of scenarios) test(`${one.name} (${one.way})`, () => play(one));
}

/** A test of one run's page, from the server and as one file unless `ways` says otherwise. */
export function scenario(name, input, body, ways = ["server", "file"]) {
  if (!scenarios.length) queueMicrotask(registerScenarios);
  scenarios.push(...ways.map((way) => ({ name, input, body, way })));
}
