import assert from "node:assert/strict";
import { scenario, shows } from "./viewer.js";

scenario(
  "the overview has the efficiencies, times and findings",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open();
    await shows(viewer.page.locator(".banner"), "Complete run");
    // 65 ms of computation on 64 ranks, 2 ms on the busiest, within 2.093 ms.
    await shows(
      viewer.card("Efficiency"),
      /Parallel efficiency 49%.*Load balance 51%.*Communication 96%/,
    );
    await shows(
      viewer.card("Where the time goes"),
      /Computation 48.1% 65.0 ms.*Waiting \S+ 63.0 ms/,
    );
    await shows(viewer.card("Kinds of waiting"), /Late sender \S+ 5.96 ms/i);
    await shows(viewer.card("Findings"), /Load imbalance Rank 21/);
    const ranks = String(await viewer.saved("Save ranks as CSV")).split("\r\n");
    assert.equal(ranks[0], "rank,computation_s,mpi_s,waiting_s");
    assert.match(ranks[1 + 21], /^21,0\.002,/);

    await viewer.page.getByText("Load imbalance", { exact: true }).click();
    await viewer.holds("view", "timeline");
    await shows(viewer.card("Selection"), /MPI_Allreduce.*halo3d\.c:70.*Waiting (99\.\d|10\d) µs/);
    await viewer.page.goBack();
    await shows(viewer.card("Findings"), "Load imbalance");
  },
);

scenario("a dead run shows where each rank stopped", "crash.rtrace", async (viewer) => {
  await viewer.open();
  await shows(viewer.page.locator(".banner"), /Incomplete run Rank 1 died first.*2 of 2 ranks/);
  const stops = viewer.card("Where each rank stopped");
  await shows(stops, /happened rank 1( \S+){5} Died first, after MPI_Sendrecv at actor\.c:\d+/);
  await stops.getByText(/Died in MPI_Recv at actor\.c:\d+, waiting.* for rank 1/).click();
  await shows(viewer.card("Selection"), /MPI_Recv.* Rank 0/);
  await viewer.press("0");
  // Each of the two ranks sent 20 round the ring.
  await shows(viewer.legend, "Still in its last call");
  await shows(viewer.legend, "Stopped 40 messages");
});

scenario(
  "an exported part is called neither complete nor faulty",
  "part.rtrace",
  async (viewer) => {
    await viewer.open();
    await shows(
      viewer.page.locator(".banner.plain"),
      "Part of a run It was exported from 1.00 ms to 2.00 ms.",
    );
  },
  ["server"],
);

scenario(
  "a deadlock is named",
  "deadlock.rtrace",
  async (viewer) => {
    await viewer.open();
    await shows(viewer.page.locator(".banner"), "Deadlock of ranks 0–1.");
    await shows(viewer.card("Where each rank stopped"), /rank 0 .* for rank 1 \(deadlock\)/);
  },
  ["server"],
);

scenario(
  "one slow rank among many stays in the chart of ranks",
  "wide.rtrace",
  async (viewer) => {
    await viewer.open();
    const chart = viewer.card("By rank").locator(".chart");
    const { width } = await chart.boundingBox();
    // It computes twice as long as the others, in each of two steps. The axis takes 54 pixels.
    await chart.hover({ position: { x: width - 1, y: 60 } });
    await shows(
      viewer.tooltip,
      /Rank 1023, the least usual of ranks 10\d\d–1023 Computation 400 µs/,
    );
  },
  ["server"],
);

scenario(
  "the chart along the run has OpenMP's waiting",
  "tasks.rtrace",
  async (viewer) => {
    await viewer.open();
    const { regions } = await (
      await viewer.page.request.get(`${viewer.address}api/report`)
    ).json();
    const rows = String(await viewer.saved("Save course as CSV"))
      .trim()
      .split("\r\n")
      .slice(1)
      .map((row) => row.split(",").map(Number));
    const waiting = 2 * (rows[1][0] - rows[0][0]) * rows.reduce((sum, row) => sum + row[3], 0);
    const expected = regions
      .filter(({ name }) => /barrier|taskwait/.test(name))
      .reduce((sum, region) => sum + region.exclusive_s, 0);
    assert.ok(Math.abs(waiting / expected - 1) < 0.05, `${waiting} s is not ${expected} s`);
  },
  ["server"],
);

scenario(
  "a run of tasks alone is divided by them, also without dependences",
  "compss.prv",
  async (viewer) => {
    await viewer.open();
    await shows(viewer.card("Tasks"), /Tasks 1 .*Worker use 100%.*Longest chain unknown/);
    await shows(viewer.card("Task types"), /Most solve 1 400 ns 400 ns 400 ns\s*$/);
    assert.equal(await viewer.card("Efficiency").count(), 0);
    await viewer.press("2");
    await shows(viewer.card("Statistics"), /In tasks \S+ 400 ns/);
  },
  ["server"],
);
