// Starts the page: reads the run's definitions, then hands over to the shell.

import { Address } from "./core/address.js";
import { fill } from "./core/dom.js";
import { Run } from "./data/run.js";
import { Source } from "./data/source.js";
import { Shell } from "./shell/shell.js";
import { followTheme } from "./shell/theme.js";
import { failure } from "./ui/notices.js";

const address = new Address();
followTheme(address);
try {
  const source = new Source();
  // The timeline needs these next, and should not wait for one answer to ask for the others.
  if (address.text("view") === "timeline") {
    for (const route of /** @type {const} */ (["strip", "trees", "histograms"]))
      source.once(route);
  }
  const run = new Run(await source.ask("run"));
  new Shell({ address, source, run }).start();
} catch (error) {
  fill(
    document.body,
    failure(error, () => location.reload()),
  );
}
