import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { eventually, scenario, shows } from "./viewer.js";

// A place in the only row, when one lane is shown.
const IN_ROW = { x: 600, y: 70 };

const STATE_VIEW = readFileSync(new URL("states.cfg", import.meta.url));

scenario(
  "a row has the colour of its region, and waiting its own",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open("view=timeline&lanes=21,22&time=120000,200000");
    await viewer.paints(IN_ROW.x, IN_ROW.y, "cool-0");
    await viewer.tells(
      IN_ROW,
      /Rank 21 on node1 All comp.*Source halo3d\.c:20.*Duration (199|20\d) µs/,
    );
    await viewer.page.getByLabel("Colour by").selectOption("mpi");
    await viewer.paints(IN_ROW.x, IN_ROW.y, "other");

    await viewer.open("view=timeline&lanes=0,1&time=120000,200000");
    await viewer.paints(IN_ROW.x, IN_ROW.y, "waiting");
    await shows(viewer.legend, "Waiting MPI_Allreduce");
    await viewer.page.getByLabel("Colour by").selectOption("useful");
    await shows(viewer.legend, /Time between MPI calls.* µs/);
  },
);

scenario(
  "keys, wheel and drag zoom and pan",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open("view=timeline&time=400000,800000");
    await shows(viewer.card("Statistics"), "400 µs to 800 µs, 64 ranks");
    await viewer.press("+");
    await viewer.holds("time", "500000,700000");
    await viewer.press("ArrowRight", "Shift+ArrowUp");
    await viewer.holds("time", "540000,740000");
    await viewer.holds("lanes", "16,48");
    await viewer.canvas.hover({ position: IN_ROW });
    await viewer.page.mouse.wheel(0, -200);
    const times = () =>
      viewer.page
        .url()
        .match(/time=(\d+),(\d+)/)
        .slice(1)
        .map(Number);
    await eventually(() => assert.equal(times()[1] - times()[0], 100_000));
    const [before] = times();
    await viewer.page.mouse.down();
    await viewer.canvas.hover({ position: { ...IN_ROW, x: IN_ROW.x - 200 } });
    await viewer.page.mouse.up();
    await eventually(() =>
      assert.ok(times()[0] > before + 15_000 && times()[0] < before + 25_000),
    );
    await viewer.press("0");
    await viewer.holds("time", null);
  },
  ["server"],
);

scenario("an interval has its statistics", "halo.rtrace", async (viewer) => {
  // The second step: 6.5 ms of computation and 6.3 ms of waiting in 64 x 209.302 us.
  await viewer.open("view=timeline&interval=219302,428604");
  const exact = /Computation 48.5% 6.50 ms.*Waiting 47.0% 6.30 ms.*received 384 · 384 KiB/;
  await shows(
    viewer.card("Statistics"),
    viewer.way === "server" ? exact : /estimated.*Computation 4[89]\.\d%.*Waiting 4[67]\.\d%/,
  );
  const table = String(await viewer.saved("Save statistics as CSV"));
  assert.match(table, /^region,site,time_s,waiting_s,visits\r\n.*halo3d\.c:20,0\.006[45]/);
});

scenario("search steps from match to match", "halo.rtrace", async (viewer) => {
  await viewer.open("view=timeline&lanes=0,1");
  await shows(viewer.legend, "MPI_Allreduce");
  await viewer.press("/");
  await viewer.page.keyboard.type("allred");
  await viewer.press("Enter");
  await shows(viewer.card("Selection"), /MPI_Allreduce.*Begins 11[34] µs/);
  await viewer.press("Enter");
  await shows(viewer.card("Selection"), /MPI_Allreduce.*Begins 32[23] µs/);
  await viewer.page.keyboard.type("x");
  await shows(viewer.card("Timeline"), "No match");
});

scenario(
  "a call names its messages and whom it waits for",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open("view=timeline&lanes=20,22&time=100000,220000&pick=20,150000&critical=1");
    const selection = viewer.card("Selection");
    await shows(selection, /MPI_Waitall.*Waits for rank 21.*from rank 21 1 KiB/);
    await viewer.canvas.focus();
    await viewer.press("ArrowDown");
    await shows(selection, /Rank 21.*Critical path runs through here/);
    await viewer.press(".");
    await shows(selection, /MPI_Irecv Rank 21/);
  },
  ["server"],
);

scenario("rows merge when they outnumber pixels, and fold", "wide.rtrace", async (viewer) => {
  await viewer.open("view=timeline&time=20000,100000");
  await shows(viewer.legend, "4 ranks a row");
  await viewer.tells({ x: 600, y: 27 }, /Ranks 0–3 on node0.*Computation 100%/);
  await viewer.click("Nodes");
  await viewer.tells({ x: 600, y: 28 }, /Ranks 0–15 on node0/);
  await viewer.canvas.click({ position: { x: 15, y: 28 } });
  await viewer.tells({ x: 600, y: 28 }, /Rank 0 on node0/);
  await viewer.holds("fold", "n0");
  await viewer.press("[");
  await viewer.holds("fold", null);
});

scenario(
  "waiting is hatched in merged rows too",
  "wide.rtrace",
  async (viewer) => {
    // From 110 to 210 us, all but the last rank wait.
    await viewer.open("view=timeline&time=120000,200000");
    await eventually(async () => {
      const [line, ground] = [await viewer.colours(600, 100, 28), await viewer.token("waiting")];
      assert.equal(line.filter((colour) => colour !== ground).length, 8, "2 pixels in 7");
    });
  },
  ["server"],
);

scenario("tasks have their types and dependences", "tasks.rtrace", async (viewer) => {
  await viewer.open("view=timeline");
  await shows(viewer.legend, /cholesky\.c.* [1-9]\d* dependences/);
  assert.equal(await viewer.page.getByLabel("Colour by").inputValue(), "task");
  await shows(viewer.page.locator(".identity"), "1 rank · 2 threads");
  // With 4 blocks a side there are 4 potrf, 6 trsm, 6 syrk and 4 gemm.
  await viewer.press("1");
  await shows(viewer.card("Tasks"), "Tasks 20 30 dependences");
});

scenario(
  "a Paraver view colours the rows, also from a link",
  "halo.rtrace",
  async (viewer) => {
    const load = (text) =>
      viewer.page
        .locator("input[type=file]")
        .setInputFiles({ name: "view.cfg", mimeType: "text/plain", buffer: Buffer.from(text) });
    await viewer.open("view=timeline&lanes=21,22&time=120000,200000");
    await load("not a view");
    await shows(viewer.page.locator(".toast"), "The Paraver view cannot be used");
    await load(STATE_VIEW);
    await viewer.holds("colour", "cfg");
    await shows(viewer.legend, /^Running/);
    await viewer.page.reload();
    await shows(viewer.legend, /^Running/);
  },
  ["server"],
);
