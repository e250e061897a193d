import { scenario, shows } from "./viewer.js";

scenario("a stack of planes has each rank's value, and turns", "halo.rtrace", async (viewer) => {
  await viewer.open("view=topology");
  await shows(viewer.legend, "Computation 1.00 ms 2.00 ms");
  await shows(viewer.card("Values"), "rank 21 (1, 1, 1) 2.00 ms");
  await viewer.canvas.focus();
  await viewer.press("ArrowRight", "ArrowRight", "ArrowDown", "PageDown");
  await shows(viewer.card("Selection"), "Rank 21 Value 2.00 ms");
  await viewer.press("Shift+ArrowLeft");
  await viewer.holds("turn", "38,20");
  // Only its six neighbours wait for its messages.
  await viewer.page.getByLabel("Metric").selectOption("mpi_latesender");
  await shows(
    viewer.card("Values"),
    /Value( rank (5|17|20|22|25|37) \S+ \S+ \S+ 9[89]\d µs){6} rank/,
  );
});

scenario(
  "further dimensions are sliced",
  "grid.cubex",
  async (viewer) => {
    await viewer.open("view=topology");
    await viewer.page
      .getByRole("combobox", { name: "Topology" })
      .selectOption({ label: "four (2 × 2 × 4 × 4)" });
    await shows(viewer.legend, "The same everywhere");
    await viewer.page.getByRole("slider", { name: "d" }).press("ArrowRight");
    await shows(viewer.card("Values"), "rank 21 (0, 1, 1, 1) 2.00 ms");
  },
  ["server"],
);
