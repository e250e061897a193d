// Starts the Chromium that is on PATH, or the one that $CHROMIUM names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

// The first is the same engine without tabs and an address bar, which the second draws unseen.
const PROGRAMS = ["chromium-headless-shell", "chromium"];

export function launchChromium() {
  const folders = process.env.PATH.split(delimiter);
  const paths = PROGRAMS.flatMap((program) => folders.map((folder) => join(folder, program)));
  const executablePath = process.env.CHROMIUM ?? paths.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
