import assert from "node:assert/strict";
import { FORMULA, MARKUP } from "./inputs.js";
import { scenario, shows } from "./viewer.js";

scenario("text from a trace is neither markup nor a formula", "odd.prv", async (viewer) => {
  const { page } = viewer;
  await viewer.open("view=timeline&pick=0,500");
  await shows(viewer.card("Selection"), `${FORMULA} Rank 0`);
  for (const key of ["2", "1", "3"]) {
    await viewer.press(key);
    await shows(page.getByRole("main"), MARKUP);
    assert.equal(await page.locator("img, b").count(), 0);
  }
  const table = String(await viewer.saved("Save calls as CSV"));
  assert.ok(table.includes(`,"'${FORMULA.replaceAll('"', '""')}",`), table);
});

scenario(
  "a view saves as PNG, in the theme of the URL",
  "halo.rtrace",
  async (viewer) => {
    const colourAt = async (x, y) =>
      viewer.page.evaluate(
        async ([base64, x, y]) => {
          const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
          const pen = new OffscreenCanvas(1, 1).getContext("2d");
          pen.drawImage(await createImageBitmap(new Blob([bytes])), -x, -y);
          return [...pen.getImageData(0, 0, 1, 1).data];
        },
        [(await viewer.saved("Save the view as PNG")).toString("base64"), x, y],
      );
    await viewer.open("view=timeline&time=20000,100000&colour=activity");
    await viewer.press("t");
    await viewer.holds("theme", "dark");
    await viewer.page.reload();
    await viewer.paints(600, 30, "work");
    // The picture has two pixels for one, and a caption of 30 in place of the top bar of 52.
    const box = await viewer.canvas.boundingBox();
    assert.deepEqual(
      await colourAt(2 * (box.x + 600), 2 * (box.y + 30 - 22)),
      [63, 120, 181, 255],
    );
  },
  ["server"],
);

scenario(
  "nonsense in the URL is ignored",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open(
      "view=timeline&time=9,-1&lanes=99,3&pick=1e9,x&fold=n99,z&colour=constructor" +
        "&metric=no&call=1e9&topology=7&axes=5,5&slice=-1&part=-5,1e9,0" +
        "&pair=1e9,1&interval=1e30,1e31",
    );
    await shows(viewer.card("Statistics"), "1 rank");
    await viewer.press("3");
    await shows(viewer.card("System"), "All nodes 135 ms");
    await viewer.press("4");
    await shows(viewer.card("Values"), "(0, 0, 0)");
    await viewer.press("5");
    await shows(viewer.legend, "Bytes");
  },
  ["server"],
);

scenario(
  "waiting for the server shows, and so does its failure",
  "halo.rtrace",
  async (viewer) => {
    const { page } = viewer;
    const held = new Promise((resolve) => page.route("**/api/report", resolve, { times: 1 }));
    await page.goto("about:blank");
    await viewer.open();
    await shows(page.getByRole("main"), "Loading the overview");
    await (await held).fulfill({ status: 500, json: { error: "the disk is gone" } });
    await shows(page.getByRole("alert"), "the disk is gone");
    await viewer.click("Try again");
    await shows(viewer.card("Findings"), "Load imbalance");

    await page.route("**/api/tile*", (route) => route.abort());
    await viewer.press("2");
    await shows(page.getByRole("alert"), "The server does not answer");
    await page.unrouteAll();
    await viewer.click("Try again");
    await shows(viewer.legend, "MPI_Allreduce");
  },
  ["server"],
);

scenario(
  "the file says how far it zooms",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open();
    await shows(viewer.page.getByRole("main"), /timeline in this file zooms to [\d.]+ [nµ]s/);
  },
  ["file"],
);
