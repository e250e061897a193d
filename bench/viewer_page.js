// node viewer_page.js URL: measures the viewer's page in Chromium, and prints JSON.
//
//   first_picture_s  from asking for the page until the whole run is drawn, with all its tiles
//   step_p95_s       the same for a zoom or pan, at the 95th percentile of a fixed tour
//   step_median_s    and at the median
//   page_bytes       the most memory that the page's process held during a tour of all views: its
//                    resident pages less those of Chromium's own program files

import { readFileSync } from "node:fs";
import { launchChromium } from "../tests/browser/chromium.js";

const TOUR = [
  ...Array(10).fill(["+", "+", "ArrowRight"]).flat(),
  ...Array(4).fill("Shift+ArrowUp"),
  ...Array(10).fill(["-", "ArrowLeft", "PageDown"]).flat(),
  "0",
];

/**
 * Runs in the page, and notes for each key when the picture was whole again: at the start of the
 * frame after the one that drew all tiles and overlays. Polling would itself cost frames.
 */
function watch() {
  const isWhole = () => document.querySelector(".timeline .stage:not([aria-busy]) ~ .legend > *");
  const nextWhole = (since) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!isWhole()) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve((performance.now() - since) / 1000));
      });
      observer.observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
    });
  window.took = nextWhole(0);
  addEventListener("keydown", (event) => (window.took = nextWhole(event.timeStamp)), true);
}

async function pageBytes(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  await session.detach();
  return Math.max(
    ...processInfo
      .filter(({ type }) => type === "renderer")
      .map(({ id }) => {
        const sizes = readFileSync(`/proc/${id}/status`, "utf8").matchAll(
          /^Rss(?:Anon|Shmem):\s*(\d+)/gm,
        );
        return [...sizes].reduce((total, [, kibibytes]) => total + 1024 * kibibytes, 0);
      }),
  );
}

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
  await page.addInitScript(watch);
  await page.goto(`${process.argv[2]}#view=timeline`, { waitUntil: "commit" });
  const firstPicture = await page.evaluate(() => window.took);
  const steps = [];
  let bytes = 0;
  for (const key of TOUR) {
    await page.keyboard.press(key);
    steps.push(await page.evaluate(() => window.took));
    bytes = Math.max(bytes, await pageBytes(browser));
  }
  for (const key of ["1", "3", "4", "5"]) {
    await page.keyboard.press(key);
    await page.waitForFunction(() => !document.querySelector(".loading, [aria-busy]"));
    bytes = Math.max(bytes, await pageBytes(browser));
  }
  steps.sort((a, b) => a - b);
  console.log(
    JSON.stringify({
      first_picture_s: firstPicture,
      step_median_s: steps[steps.length >> 1],
      step_p95_s: steps[Math.ceil(0.95 * steps.length) - 1],
      page_bytes: bytes,
    }),
  );
} finally {
  await browser.close();
}
