// The runs that the tests look at. Each is made, served and exported once, when first needed.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BUILD = resolve(process.env.RANKTRACE_BUILD ?? join(ROOT, "build"));
const RANKTRACE = join(BUILD, "bin", "ranktrace");
const cwd = mkdtempSync(join(tmpdir(), "ranktrace-browser-"));
const settings = readFileSync(join(ROOT, "scripts", "local-mpi.env"), "utf8");
const env = {
  ...process.env,
  ...Object.fromEntries([...settings.matchAll(/^(\w+)=(.*)$/gm)].map((line) => line.slice(1))),
  OMP_NUM_THREADS: "2",
};

export const MARKUP = '<img src=x onerror="document.title=1"></script><b>';
export const FORMULA = '=HYPERLINK("a","b")';

function ranktrace(words, ...more) {
  const done = spawnSync(RANKTRACE, [...words.split(" "), ...more], {
    cwd,
    env,
    encoding: "utf8",
  });
  if (done.status !== 0 && !words.includes("mpirun")) throw new Error(`${words}: ${done.stderr}`);
}

function program(name, family = "openmpi") {
  return join(BUILD, "programs", family, name);
}

const MAKERS = {
  // docs/report.md gives its values: after 10 us of MPI_Init, ten steps of 209.302 us, in each of
  // which rank 21, at (1, 1, 1) of a 4 x 4 x 4 grid, computes for 200 us and the others for 100.
  "halo.rtrace": () =>
    ranktrace("synth halo3d --ranks 64 --steps 10 --slow-ranks 21 -o halo.rtrace"),
  "wide.rtrace": () =>
    ranktrace("synth allreduce --ranks 1024 --steps 2 --slow-ranks 1023 -o wide.rtrace"),
  "part.rtrace": () =>
    ranktrace(`export ${input("halo.rtrace")} --format rtrace --from 1ms --to 2ms -o part.rtrace`),
  "grid.cubex": () =>
    ranktrace(
      `topology ${input("halo.rtrace")} --add four --dims 2x2x4x4 --dim-names a,b,c,d`,
      "-o",
      "grid.cubex",
    ),
  "crash.rtrace": () =>
    ranktrace(
      "record --no-report -o crash.rtrace -- mpirun.openmpi -n 2",
      program("actor"),
      "ring:20",
      "0=receive_from:1",
      "1=sleep_ms:300",
      "1=segfault",
    ),
  // Each of two ranks waits in MPI_Recv for the other.
  "deadlock.rtrace": () =>
    cpSync(join(ROOT, "tests/fixtures/format-1/node-lost.rtrace"), join(cwd, "deadlock.rtrace"), {
      recursive: true,
    }),
  "tasks.rtrace": () =>
    ranktrace(
      "record --no-report --libomp -o tasks.rtrace --",
      program("cholesky_gcc", "openmp"),
      "4",
      "48",
    ),
  // As COMPSs writes it: one task from 200 to 600 ns, with no id and so with no dependences.
  "compss.prv": () => {
    writeFileSync(
      join(cwd, "compss.prv"),
      "#Paraver (01/01/2024 at 00:00):1000_ns:1(1):1:1(1:1)\n1:1:1:1:1:0:1000:1\n" +
        "2:1:1:1:1:200:8000000:1\n2:1:1:1:1:600:8000000:0\n",
    );
    writeFileSync(join(cwd, "compss.pcf"), "EVENT_TYPE\n0 8000000 Task\nVALUES\n0 End\n1 solve\n");
  },
  // One thread: a function from 0 to 1000 ns, and in it another from 400 to 600 ns.
  "odd.prv": () => {
    const events = [
      [0, 1],
      [400, 2],
      [600, 0],
      [1000, 0],
    ];
    writeFileSync(
      join(cwd, "odd.prv"),
      [
        "#Paraver (01/01/2024 at 00:00):1000_ns:1(1):1:1(1:1)",
        "1:1:1:1:1:0:1000:1",
        ...events.map(([time, id]) => `2:1:1:1:1:${time}:60000019:${id}`),
        "",
      ].join("\n"),
    );
    writeFileSync(
      join(cwd, "odd.pcf"),
      `EVENT_TYPE\n0 60000019 User function\nVALUES\n0 End\n1 ${MARKUP}\n2 ${FORMULA}\n`,
    );
  },
};

const made = new Set();
const addresses = new Map();
const servers = [];

function input(name) {
  if (!made.has(name)) MAKERS[name]();
  made.add(name);
  return name;
}

async function serve(name) {
  const server = spawn(RANKTRACE, ["view", input(name), "--no-browser", "--port", "0"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  servers.push(server);
  const lines = createInterface({ input: server.stdout });
  const [line] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  if (!line) throw new Error(`ranktrace view ${name} printed no URL`);
  return line.match(/http:\S+/)[0];
}

function exportPage(name) {
  ranktrace(`export ${input(name)} --format html -o ${name}.html`);
  return pathToFileURL(join(cwd, `${name}.html`)).href;
}

/** The URL of a run's page; `way` is "server" or "file". */
export function addressOf(name, way) {
  const key = `${way} ${name}`;
  if (!addresses.has(key)) addresses.set(key, way === "file" ? exportPage(name) : serve(name));
  return addresses.get(key);
}

export function stopServers() {
  for (const server of servers.splice(0)) server.kill();
  addresses.clear();
}

process.on("exit", () => {
  stopServers();
  rmSync(cwd, { recursive: true, force: true });
});
