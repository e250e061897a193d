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
  await shows(viewer.page.locator(".banner"), /Incomplete run.*2 of 2 ranks/);
  const stops = viewer.card("Where each rank stopped");
  await shows(stops, /rank 1 \S+ \S+ \S+ Died after MPI_Sendrecv at actor\.c:\d+/);
  await stops.getByText(/Died in MPI_Recv at actor\.c:\d+, waiting.* for rank 1/).click();
  await shows(viewer.card("Selection"), /MPI_Recv.* Rank 0/);
  await viewer.press("0");
  // Each of the two ranks sent 20 round the ring.
  await shows(viewer.legend, "Stopped 40 messages");
});
