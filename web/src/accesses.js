// A kernel's accesses to memory, and for the chosen one, where each lane of a warp goes.
import { plainTable } from "./blocks.js";
import { el, replaceContent, svg } from "./dom.js";
import { counted, fileName, hex, withCommas } from "./format.js";
import { param, remember } from "./route.js";

const LINE_BYTES = 128;
const SECTOR_BYTES = 32;
const BANK_BYTES = 4;
const [BYTE_WIDTH, ROW_HEIGHT, LEFT, TOP] = [7, 18, 84, 34];
const UNCOUNTED = {
  parameter_dependent: "The distances between its lanes depend on a parameter. Specify it with --arg.",
  data_dependent: "Its addresses come from loaded data.",
  unresolved: "Its addresses could not be determined.",
  not_reached: "None of the warps that were followed ran it.",
};

/** @param {Access} access */
const costOf = (access) =>
  access.space === "shared"
    ? { count: access.wavefronts, ideal: access.ideal_wavefronts, unit: "wavefront" }
    : { count: access.sectors, ideal: access.ideal_sectors, unit: "sector" };

/** @param {Access} access */
function wasteOf(access) {
  const { count, ideal } = costOf(access);
  return count && ideal ? count / ideal : 0;
}

/** The lanes at each offset. A word that holds several narrow ones is one piece. @param {Access} access */
function piecesOf({ lane_offsets: offsets = [], bytes }) {
  const size = Math.max(bytes, BANK_BYTES);
  /** @type {Map<number, number[]>} */
  const pieces = new Map();
  offsets.forEach((offset, lane) => {
    if (offset === null) return;
    const start = offset - offset % BANK_BYTES;
    pieces.set(start, [...pieces.get(start) ?? [], lane]);
  });
  return [...pieces].map(([start, lanes]) => ({ start, size, lanes }));
}

/** Each row is a line of 128 bytes that some lane touches. Its columns are banks or sectors. @param {Access} access */
function laneChart(access) {
  const pieces = piecesOf(access);
  const shared = access.space === "shared";
  const lines = [...new Set(pieces.map(({ start }) => Math.floor(start / LINE_BYTES)))].sort((a, b) => a - b);
  const step = shared ? BANK_BYTES : SECTOR_BYTES;
  /** @param {number} start @param {number} size */
  const box = (start, size) => ({
    x: LEFT + start % LINE_BYTES * BYTE_WIDTH,
    y: TOP + lines.indexOf(Math.floor(start / LINE_BYTES)) * ROW_HEIGHT,
    width: size * BYTE_WIDTH,
    height: ROW_HEIGHT,
  });
  const columns = Array.from({ length: LINE_BYTES / step }, (_, column) => column);
  const touched = new Set(pieces.map(({ start }) => start - start % step));
  const cells = lines.flatMap((line) => columns.map((column) => line * LINE_BYTES + column * step));
  // Wide accesses are served a part of the warp at a time, and only lanes of one part can conflict.
  const partOf = (/** @type {number} */ lane) => Math.floor(lane * pieces[0].size / LINE_BYTES);
  const conflicts = (/** @type {typeof pieces[0]} */ piece) =>
    shared && wasteOf(access) > 1 &&
    (piece.lanes.length > 1 && access.opcode.startsWith("ATOMS") || // Atomics cannot share a word.
      pieces.some((other) =>
        other !== piece && (other.start - piece.start) % LINE_BYTES === 0 &&
        other.lanes.some((lane) => piece.lanes.map(partOf).includes(partOf(lane)))
      ));
  const [width, height] = [LEFT + LINE_BYTES * BYTE_WIDTH + 1, TOP + lines.length * ROW_HEIGHT + 1];
  return svg(
    "svg",
    { class: "lanes", width, height, role: "img", "aria-label": `The lanes over the ${shared ? "banks" : "sectors"}` },
    svg("text", { x: LEFT, y: 11, class: "caption" }, shared ? "Bank" : "Sector of a 128-byte line"),
    columns.map((column) => svg("text", { x: LEFT + (column + 0.5) * step * BYTE_WIDTH, y: TOP - 5 }, column)),
    lines.map((line, at) =>
      svg("text", { class: "offset", x: LEFT - 6, y: TOP + at * ROW_HEIGHT + 13 }, `+${withCommas(line * LINE_BYTES)}`)
    ),
    cells.map((start) => svg("rect", { ...box(start, step), class: !shared && touched.has(start) ? "moved" : "" })),
    pieces.map((piece) => {
      const { start, size, lanes } = piece;
      const place = box(start, size);
      const tip = `${lanes.length > 1 ? "Lanes" : "Lane"} ${lanes.join(", ")}, at byte ${withCommas(start)}`;
      return svg(
        "g",
        { class: conflicts(piece) ? "piece conflict" : "piece", "data-tip": tip, "data-lanes": lanes.join(" ") },
        svg("rect", place),
        svg("text", { x: place.x + place.width / 2, y: place.y + 13 }, lanes[0], lanes.length > 1 && "+"),
      );
    }),
  );
}

/** @param {Access} access */
function laneLegend(access) {
  const wasted = access.space === "shared"
    ? ["of-conflict", "In a bank with another lane's word"]
    : ["of-unused", "Transferred and not used"];
  const keys = [["of-lane", "Requested by a lane"], ...wasteOf(access) > 1 ? [wasted] : []];
  return el("div", "legend", keys.map(([kind, words]) => el("span", "", el("i", `swatch ${kind}`), words)));
}

/** @param {import("./code.js").Code} code @param {Access} access */
function accessDetails(code, access) {
  const index = code.indexAt(access.addresses[0]);
  const { count, ideal, unit } = costOf(access);
  const stride = access.stride_bytes !== null &&
    ` Lanes are ${withCommas(access.stride_bytes)}${
      access.stride_parameter ? ` × parameter ${access.stride_parameter}` : ""
    } bytes apart.`;
  const bound = access.at_most ? "At most " : "";
  const cost = access.status === "resolved"
    ? `${bound}${counted(count ?? 0, unit)} per request on average, where ${ideal} would suffice.`
    : UNCOUNTED[access.status];
  // The chart has 32 banks and consecutive groups of lanes, and AMD's LDS does not always.
  const isAmd = code.details.analysis.accesses?.checked_on_hardware === false;
  const hasOtherBanks = isAmd && access.space === "shared" && (access.bytes > 8 || code.row.arch === "gfx950");
  return [
    el("p", "", el("a", { href: code.linkTo(index), class: "mono" }, code.details.texts[index])),
    el(
      "p",
      "",
      cost,
      access.measured && " That was measured.",
      stride,
      isAmd && " This was not checked on AMD hardware.",
    ),
    access.lane_offsets && access.space !== "local" && !hasOtherBanks && [
      el(
        "p",
        "dim small",
        "This is its most wasteful request. A number is a lane, and + marks a word that lanes share.",
      ),
      laneLegend(access),
      el("div", { class: "scroller", tabindex: 0 }, laneChart(access)),
    ],
  ];
}

/** @param {import("./code.js").Code} code */
export function drawAccesses(code) {
  const { patterns = [], block = [], block_assumed: assumed } = code.details.analysis.accesses ?? {};
  const details = el("div", { class: "card padded access", "aria-live": "polite" });
  const buttons = patterns.map((access, at) =>
    el("button", { class: "link mono", onclick: () => choose(at) }, access.opcode)
  );
  /** @param {number} chosen */
  function choose(chosen) {
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", String(at === chosen)));
    replaceContent(details, accessDetails(code, patterns[chosen]));
    remember({ access: chosen });
  }
  const worst = patterns.reduce((best, access, at) => wasteOf(access) > wasteOf(patterns[best]) ? at : best, 0);
  requestAnimationFrame(() =>
    buttons.find((each) => each.ariaPressed === "true")?.scrollIntoView({ block: "nearest" })
  );
  choose(param("access") && patterns[Number(param("access"))] ? Number(param("access")) : worst);
  const rows = patterns.map((access, at) => [
    buttons[at],
    el("span", "nowrap", access.file ? `${fileName(access.file)}:${access.line}` : hex(access.addresses[0])),
    access.space,
    access.addresses.length,
    el("span", wasteOf(access) >= 2 ? "bad" : "", costOf(access).count ?? "-"),
    costOf(access).ideal ?? "-",
  ]);
  const columns = [
    ...["Access", "At", "Space"].map((title) => ({ title, kind: "text" })),
    ...["Instructions", "Sectors or wavefronts", "Ideal"].map((title) => ({ title, kind: "number" })),
  ];
  const caution = assumed &&
    el("p", "dim small", `The block size is assumed to be ${block.join(" × ")}. See --block-size.`);
  return el("div", "accesses", el("div", "", caution, plainTable(columns, rows)), details);
}
