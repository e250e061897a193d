// Up to three dimensions of a topology, at fixed coordinates in the others.

import { upTo } from "../../core/numbers.js";

/** @import { Topology } from "../../data/types.js" */

/**
 * A point of the grid with the threads that lie there.
 * @typedef {{x: number, y: number, z: number, coords: number[], lanes: number[],
 *   value: number}} Point
 */

// A line that is longer than this continues in the next row.
const LONGEST_LINE = 32;

export class Slice {
  /** @type {Map<string, Point>} */
  #points = new Map();

  /**
   * @param {Topology} topology
   * @param {number[]} wantedAxes the dimensions along x, y and z; nonsense is mended
   * @param {number[]} wantedAt a coordinate for each dimension; those of the axes do not count
   */
  constructor(topology, wantedAxes, wantedAt) {
    const { dimensions, coords } = topology;
    const all = upTo(dimensions.length);
    const wide = all.filter((axis) => dimensions[axis].size > 1);
    /** The dimensions that can be shown or sliced. */
    this.free = wide.length ? wide : all.slice(0, 1);
    this.axes = [...new Set([...wantedAxes, ...this.free])]
      .filter((axis) => this.free.includes(axis))
      .slice(0, 3);
    this.sliced = this.free.filter((axis) => !this.axes.includes(axis));
    this.at = all.map((axis) =>
      Math.max(0, Math.min(dimensions[axis].size - 1, Math.floor(wantedAt[axis] ?? 0))),
    );
    this.names = dimensions.map(
      ({ name }, axis) => name || (all.length <= 3 ? "xyz"[axis] : `dimension ${axis}`),
    );
    this.titles = this.axes.map(
      (axis) => `${this.names[axis]}${dimensions[axis].periodic ? " (periodic)" : ""}`,
    );
    const [length = 1, depth = 1, planes = 1] = this.axes.map((axis) => dimensions[axis].size);
    this.wrapped = this.axes.length === 1 && length > LONGEST_LINE;
    this.width = this.wrapped ? 2 ** Math.ceil(Math.log2(Math.sqrt(length))) : length;
    this.depth = this.wrapped ? Math.ceil(length / this.width) : depth;
    this.planes = planes;
    coords.forEach((where, lane) => {
      if (!where || this.sliced.some((axis) => where[axis] !== this.at[axis])) return;
      const [along = 0, across = 0, z = 0] = this.axes.map((axis) => where[axis]);
      const [x, y] = [along % this.width, across + Math.floor(along / this.width)];
      const point = this.pointAt(x, y, z) ?? { x, y, z, coords: where, lanes: [], value: 0 };
      point.lanes.push(lane);
      this.#points.set(`${x} ${y} ${z}`, point);
    });
    this.points = [...this.#points.values()];
  }

  /** @type {(x: number, y: number, z: number) => Point | undefined} */
  pointAt(x, y, z) {
    return this.#points.get(`${x} ${y} ${z}`);
  }

  /** @param {Point} point */
  place(point) {
    return this.free.map((axis) => `${this.names[axis]} = ${point.coords[axis]}`).join(", ");
  }
}
