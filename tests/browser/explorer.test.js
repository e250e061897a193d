import assert from "node:assert/strict";
import { scenario, shows } from "./viewer.js";

function row(viewer, pane, text) {
  return viewer.card(pane).getByRole("treeitem").filter({ hasText: text }).first();
}

scenario("the three trees are linked", "halo.rtrace", async (viewer) => {
  await viewer.open("view=explorer");
  // 64 ranks of 2.113 ms.
  await shows(row(viewer, "Metrics", "Time"), "Time 135 ms 0 100.0%");
  await row(viewer, "Metrics", "Computation").click();
  await shows(row(viewer, "Calls", "All call paths"), "65.0 ms");
  await shows(row(viewer, "System", "node1"), "node1 17.0 ms 2.00 ms 26.2%");
  await shows(viewer.card("System"), "Mean 1.02 ms Most 2.00 ms rank 21");

  await viewer.open("view=explorer&metric=mpi_latesender");
  await viewer.click("Flat");
  await row(viewer, "Calls", "MPI_Waitall").click();
  await shows(viewer.card("System"), /in MPI_Waitall.*All nodes 5.96 ms/);
  await viewer.press("ArrowDown");
  await shows(viewer.card("System"), "All nodes 0 0");
  const table = String(await viewer.saved("Save calls as CSV"));
  assert.match(table, /\r\n1,MPI_Waitall,,0\.00595[78]\d*,0\.00595[78]\d*,sec\r\n/);
});

scenario("an exclusive value leaves out what is below it", "odd.prv", async (viewer) => {
  await viewer.open("view=explorer");
  const outer = row(viewer, "Calls", "onerror");
  await shows(outer, "1.00 µs 800 ns 100.0%");
  await outer.getByText("800 ns").click();
  await shows(row(viewer, "System", "All nodes"), "800 ns");
  await viewer.press("x");
  await shows(row(viewer, "System", "All nodes"), "1.00 µs");
  await viewer.press("ArrowLeft");
  await row(viewer, "Calls", "HYPERLINK").waitFor({ state: "detached" });
});

scenario("a plain profile has trees, and says what it lacks", "grid.cubex", async (viewer) => {
  await viewer.open("view=explorer&metric=visits&order=value");
  await shows(row(viewer, "Calls", "MPI_Isend"), "3,840");
  await viewer.press("2");
  await shows(viewer.page.getByRole("main"), "There is no timeline");
  await viewer.press("5");
  await shows(viewer.page.getByRole("main"), "There are no messages");
  await viewer.press("1");
  await shows(viewer.card("Efficiency"), "Load balance 51%");
});
