import assert from "node:assert/strict";
import { test } from "node:test";
import { csvText } from "../../web/core/csv.js";
import { bytes, count, duration, instant, rankList, shortName } from "../../web/core/format.js";

test("a CSV cell never starts a formula, and numbers keep their sign", () => {
  assert.equal(
    csvText([["=1", "+1", "-1", "@a", " =1", -1, "a-b"]]),
    "'=1,'+1,'-1,'@a,' =1,-1,a-b\r\n",
  );
  assert.equal(csvText([["a;=1", "\tb"]]), `"a;'=1","'\tb"\r\n`);
});

test("CSV quotes commas, quotes and line ends, and leaves what is no number empty", () => {
  assert.equal(csvText([["a,b", 'c"d', "e\nf", null, NaN]]), '"a,b","c""d","e\nf",,\r\n');
});

test("a value that rounds up takes the next unit", () => {
  assert.deepEqual([0, 5e-9, 9.996e-6, 0.9999e-3, 1234.5].map(duration), [
    "0 s",
    "5 ns",
    "10.0 µs",
    "1.00 ms",
    "1,235 s",
  ]);
  assert.deepEqual([0, 1023, 1024, 1536, 2 ** 30].map(bytes), [
    "0 B",
    "1023 B",
    "1 KiB",
    "1.50 KiB",
    "1 GiB",
  ]);
});

test("a late instant keeps the digits of a short step", () => {
  assert.equal(instant(3600.000002, 1e-6), "3600.000002 s");
});

test("counts are grouped as Intl groups them", () => {
  for (const value of [0, 999, 999.6, 1000, -1234, -123456, 1234567.4, 2 ** 53]) {
    assert.equal(count(value), value.toLocaleString("en-US", { maximumFractionDigits: 0 }));
  }
});

test("a short name keeps an address only where no function says more", () => {
  assert.equal(shortName("a::B::f(int), before MPI_Send at l.so+0x2b"), "B::f, before MPI_Send");
  assert.equal(
    shortName("before MPI_Send at elk+0x2b"),
    "computation before MPI_Send at elk+0x2b",
  );
});

test("ranks are listed as runs", () => {
  assert.equal(rankList([0, 1, 2, 7]), "ranks 0–2, 7");
});
