// SPDX-License-Identifier: GPL-2.0 OR MIT
// Reads what data.c and names.c wrote.
//
// names   Every text. All else refers to them by number.
// nodes   The call tree, two numbers for each node: how far back its parent is, and twice its name
//         plus one in the kernel.
// rows    Columns with exact totals: the stack's last node; weight; count, in thousandths; own, the
//         percentage of those that no other row counts too; error, what sampling gives the weight.
// keys    More columns: each row's value for each key.
// parts   The baseline, if there is one, and the profile. Each has its own rows, and cells that say
//         when their weight fell. A cell has eight numbers: the step to its first bin, its further
//         bins, the step to its row (from the first row, in a new bin), its flags and class of length,
//         its weight, the waits that end in it, those that pass each of its bins, and the longest
//         wait in microseconds. time_sums.h explains them.
// pieces  With chains: the profile once more, cut up by chain. Its short waits are estimates.

const CELL_FIELDS = 8;
const FLAGS_SHIFT = 6;
const CELL = { estimate: 1, quiet: 2, openStart: 4, openEnd: 8 };
const NONE = "[none]";
const MERGED = "[merged]";
const OTHER_OBJECTS = "[other objects]";

const names = profile.names;
const toColumn = (values) => (Array.isArray(values) ? values : new Array(profile.rows.length).fill(values));
const columns = (table) => Object.entries(table).map(([name, values]) => [name, toColumn(values)]);
const rows = Object.fromEntries(columns(profile.rows).filter(([name]) => name !== "length"));
const keys = new Map(columns(profile.keys));
const parts = profile.parts.map(readPart);
const pieces = profile.pieces && readPart(profile.pieces);
const lastPart = parts.length - 1;
const causes = profile.causes.map((cause, index) => ({ ...cause, index, name: names[cause.name], weight: 0 }));
const dormantRows = addDormantRows();
const rowCount = rows.weight.length;
const causeOfRow = readCauses();
// The others are only those of later links, and of requests.
const ownCauses = Array.from(new Set(causeOfRow), (index) => causes[index]);
const paths = new Map();

function readPart(part) {
	const count = part.cells.length / CELL_FIELDS, flat = part.cells;
	const bins = Math.max(1, Math.ceil(part.length / part.bin)), quiet = [];
	const cells = {
		count, first: new Uint16Array(count), end: new Uint16Array(count), row: new Uint32Array(count),
		lengthClass: new Uint8Array(count), flags: new Uint8Array(count), weight: new Float64Array(count),
		waits: new Float64Array(count), passing: new Float32Array(count), longest: new Float64Array(count),
	};
	const estimated = new Float64Array(profile.rows.length);
	for (let i = 0, at = 0, first = 0, row = 0; i < count; i++, at += CELL_FIELDS) {
		first += flat[at];
		row = (flat[at] ? 0 : row) + flat[at + 2];
		cells.first[i] = Math.min(first, bins - 1);
		cells.end[i] = Math.min(first + flat[at + 1] + 1, bins);
		cells.row[i] = part.firstRow + row;
		cells.lengthClass[i] = flat[at + 3] % (1 << FLAGS_SHIFT);
		cells.flags[i] = flat[at + 3] >> FLAGS_SHIFT;
		cells.weight[i] = flat[at + 4];
		cells.waits[i] = flat[at + 5];
		cells.passing[i] = flat[at + 6];
		cells.longest[i] = flat[at + 7] * 1000;
		if (cells.flags[i] & CELL.estimate)
			estimated[cells.row[i]] += cells.weight[i];
		if (cells.flags[i] & CELL.quiet)
			quiet.push(i);
	}
	const sampleOfRow = estimated.map((weight, row) => weight && rows.error[row] ** 2 / weight);
	return { ...part, bins, cells, quiet, sampleOfRow };
}

// A row whose waits can be dormant in a span gets a twin of that cause, which takes their weight there.
function addDormantRows() {
	const dormant = profile.causes[causes.findIndex(({ name }) => name === "dormant")].name, twins = new Map();
	for (const row of parts.flatMap((part) => part.quiet.map((i) => part.cells.row[i]))) {
		if (twins.has(row))
			continue;
		twins.set(row, rows.weight.length);
		for (const [name, values] of Object.entries(rows))
			values.push(name === "node" || name === "own" ? values[row] : 0);
		for (const [key, values] of keys)
			values.push(key === "cause" ? dormant : values[row]);
	}
	return twins;
}

function readCauses() {
	const indexes = new Map(profile.causes.map((cause, index) => [cause.name, index]));
	const ofRow = Uint8Array.from(keys.get("cause"), (name) => indexes.get(name));
	for (let row = 0; row < parts[lastPart].firstRow + parts[lastPart].rowCount; row++)
		causes[ofRow[row]].weight += rows.weight[row];
	return ofRow;
}

const valueIn = (key, row) => (keys.has(key) ? names[keys.get(key)[row]] : NONE);
const causeByName = (name) => causes.find((cause) => cause.name === name);
const isQuiet = (cause) => cause.name === "idle" || cause.name === "dormant";
// Stalls come first, then what a program chose to wait for, and then idle time.
const rank = (cause) => (isQuiet(cause) ? 2 : Number(cause.planned));
const describeReason = (cause, object) => (object === NONE ? cause.words : cause.beforeObject + object);

// The frames from the root to a node.
function pathOf(last) {
	if (!paths.has(last)) {
		const frames = [];
		for (let node = last; node; node -= profile.nodes[2 * node])
			frames.push(profile.nodes[2 * node + 1]);
		paths.set(last, frames.reverse());
	}
	return paths.get(last);
}

// A span is a part, and bins of it: from the first one to before `to`.
const wholeSpan = (part) => ({ part, from: 0, to: parts[part].bins });
const isWhole = (span) => span.from === 0 && span.to === parts[span.part].bins;
const timeOfBin = (part, bin) => Math.min(bin * part.bin, part.length);
const tracedTime = (part, from, to) => tracedBetween(part, timeOfBin(part, from), timeOfBin(part, to));

function tracedBetween(part, begin, end) {
	return part.gaps.reduce((ns, [a, b]) => ns - Math.max(0, Math.min(b, end) - Math.max(a, begin)), end - begin);
}
