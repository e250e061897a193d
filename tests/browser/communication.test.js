import assert from "node:assert/strict";
import { scenario, shows } from "./viewer.js";

scenario("the matrix counts by rank and by node", "halo.rtrace", async (viewer) => {
  await viewer.open("view=communication");
  await shows(viewer.legend, "Bytes 0 B 10 KiB");
  await viewer.canvas.focus();
  await viewer.press("ArrowRight", "ArrowRight");
  await shows(viewer.tooltip, "From rank 0 to rank 1 Messages 10 Bytes 10 KiB");
  await viewer.click("Waiting time");
  await shows(viewer.card("Pairs"), /Waiting( rank 21 rank \d+ 10 10 KiB 9[89]\d µs){6} rank/);
  // A node is a plane of 16 ranks, and four of a rank's six neighbours are in it.
  await viewer.click("Nodes");
  await viewer.click("Messages", viewer.card("Matrix"));
  await shows(viewer.card("Pairs"), /node0 node0 640 640 KiB.*node0 node1 160 160 KiB/);
});

scenario(
  "the histograms have sizes and useful durations",
  "halo.rtrace",
  async (viewer) => {
    await viewer.open("view=communication");
    assert.equal(
      String(await viewer.saved("Save message sizes as CSV")),
      "min_bytes,max_bytes,messages,bytes\r\n1024,2047,3840,3932160\r\n",
    );
    await viewer.card("Useful durations").getByRole("application").press("ArrowRight");
    await shows(viewer.tooltip, /Count 630 .* Time 63.0 ms/);
  },
  ["server"],
);

scenario(
  "a run without messages says so",
  "wide.rtrace",
  async (viewer) => {
    await viewer.open("view=communication");
    await shows(viewer.card("Matrix"), "no point-to-point messages");
  },
  ["server"],
);
