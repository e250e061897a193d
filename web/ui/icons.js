// Line icons on a grid of 16 by 16.

const PATHS = {
  overview: "M2 2h5v6H2zM9 2h5v3H9zM9 7h5v7H9zM2 10h5v4H2z",
  timeline: "M2 3.5h6M10.5 3.5H14M2 8h2.5M7 8h7M2 12.5h8M12.5 12.5H14",
  explorer: "M2 2.5h7M4 2.5v10h3M4 7.5h3M9 7.5h5M9 12.5h5",
  topology: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  communication: "M2 5h11M10.5 2.5L13 5l-2.5 2.5M14 11H3M5.5 8.5L3 11l2.5 2.5",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1",
  image: "M2 3h12v10H2zM2 11l3.5-3.5 3 3 2-2L14 12M10.5 6h.01",
  download: "M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10",
  upload: "M8 10.5v-8M5 5.5l3-3 3 3M3 13.5h10",
  theme: "M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z",
  help:
    "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM6.2 6.3C6.4 4 9.8 4.2 9.8" +
    " 6.3 9.8 7.6 8 7.7 8 9M8 11.3v.01",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 3v10M14 3v10M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
  down: "M4 6l4 4 4-4",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5l3.2 3L13 4.5",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  arrow: "M3 8h10M9 4l4 4-4 4",
  empty: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  panel: "M2 3h12v10H2zM10 3v10",
};

/** @typedef {keyof typeof PATHS} IconName */

const SVG = "http://www.w3.org/2000/svg";

/** @param {IconName} name */
export function icon(name) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.setAttribute("class", "icon");
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return picture;
}
