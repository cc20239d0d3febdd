// SPDX-License-Identifier: GPL-2.0 OR MIT
// The chart of waiting over time, on which spans are selected.

const CHART = { left: 40, top: 18, bottom: 17, between: 14, column: 5, tick: 110, stall: 74 };
const MOST_STALLS = 6;
const LEAST_DRAG_PX = 4;
// Each cause has a pattern as well as a colour, for those who cannot tell the colours apart.
const PATTERNS = ["", "M-1 7L7-1", "M0 3H6", "M-1-1L7 7", "M3 0V6", "M2.2 3h1.6", "M0 3H6M3 0V6", "M0 0L6 6M0 6L6 0"];

// Stalls lie at the bottom, where their shape is easiest to read.
const stackedCauses = [...ownCauses].sort((a, b) => rank(a) - rank(b) || b.weight - a.weight);

let panels = [];
let keptWeights = {};
// What a drag or the keyboard is selecting: a panel, and the two columns at its ends.
let picking = null;
let dragStart = null;

function makePatterns() {
	return svg("defs", {}, ...stackedCauses.map((cause, i) => svg(
		"pattern", { id: `cause${cause.index}`, width: 6, height: 6, patternUnits: "userSpaceOnUse" },
		svg("rect", { width: 6, height: 6, fill: cause.colour }),
		svg("path", { d: PATTERNS[i % PATTERNS.length], stroke: "#000", "stroke-opacity": 0.22 }))));
}

// A panel shows one part, with some whole bins in each column.
function makePanel(index, left, width, weights, found) {
	const part = parts[index];
	const step = [1, 2, 4, 5, 10, 20].find((bins) => width * bins / part.bins >= CHART.column) || 50;
	const count = Math.ceil(part.bins / step);
	const spanOf = (first, last) => ({ part: index, from: first * step, to: Math.min((last + 1) * step, part.bins) });
	const toLevels = (bins) => Array.from({ length: count }, (_, i) => {
		const { from, to } = spanOf(i, i), weight = sum(bins.subarray(from, to));
		// A last column of a few microseconds would turn one sample into a huge peak.
		const ns = Math.max(tracedTime(part, from, to), step * part.bin / 2);
		return weight < 0.5 ? 0 : level(weight / ns);
	});
	return {
		index, part, left, width, step, count, spanOf,
		levels: weights.map(toLevels),
		found: found && toLevels(found),
		x: (ns) => left + width * ns / (part.length || 1),
	};
}

const xOfBin = (panel, bin) => panel.x(timeOfBin(panel.part, bin));
const totalAt = (panel, i) => sum(panel.levels.map((levels) => levels[i]));

function roundUp(value) {
	const power = 10 ** Math.floor(Math.log10(value));
	return power * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((factor) => factor * power >= value * 0.999);
}

function outline(panel, levels, y) {
	return levels.flatMap((value, i) => [i, i + 1].map(
		(edge) => `${xOfBin(panel, edge * panel.step).toFixed(1)},${y(value).toFixed(1)}`));
}

function drawAreas(panel, y) {
	let below = new Array(panel.count).fill(0);
	return stackedCauses.filter((cause) => panel.levels[cause.index].some(Boolean)).map((cause) => {
		const above = below.map((value, i) => value + panel.levels[cause.index][i]);
		const points = [...outline(panel, above, y), ...outline(panel, below, y).reverse()];
		below = above;
		return svg("polygon", { class: "area", points: points.join(" "), fill: `url(#cause${cause.index})` });
	});
}

function drawTicks(panel, bottom) {
	const { part } = panel, least = part.length * CHART.tick / panel.width / MILLISECOND;
	const seconds = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600,
		900, 1800, 3600, 7200, 10800, 21600, 43200].find((size) => size * 1000 >= least);
	const step = seconds ? seconds * 1000 : Math.ceil(least / 864e5) * 864e5, drawn = [];
	for (let ms = (step - part.clock % step) % step; ms * MILLISECOND <= part.length; ms += step) {
		const x = panel.x(ms * MILLISECOND);
		drawn.push(svg("line", { class: "grid", x1: x, x2: x, y1: bottom, y2: bottom + 13 }));
		if (x < panel.left + panel.width - 60)
			drawn.push(svg("text", { x: x + 3, y: bottom + 12 }, clock(part, ms * MILLISECOND, step * MILLISECOND)));
	}
	return drawn;
}

function band(className, left, right) {
	const height = element("chart").clientHeight - CHART.top - CHART.bottom;
	return svg("rect", { class: className, x: left, width: Math.max(0, right - left), y: CHART.top, height });
}

function drawGaps(panel) {
	return panel.part.gaps.flatMap((gap) => {
		const [left, right] = gap.map(panel.x);
		const label = svg("text", { x: (left + right) / 2, y: CHART.top + 60, "text-anchor": "middle" }, "not traced");
		return [band("gap", left, right), ...(right - left > 70 ? [label] : [])];
	});
}

function drawSpans(panel, spans) {
	const own = spans.filter((span) => span.part === panel.index).sort((a, b) => a.from - b.from), drawn = [];
	let edge = panel.left;
	for (const span of own) {
		const left = xOfBin(panel, span.from), right = xOfBin(panel, span.to);
		drawn.push(band("outside", edge, left), ...(isWhole(span) ? [] : [band("span", left, right)]));
		edge = Math.max(edge, right);
	}
	drawn.push(band("outside", edge, panel.left + panel.width));
	for (const span of spans.length === 2 ? own : [])
		drawn.push(svg("text", { class: "label", x: xOfBin(panel, span.from) + 4, y: CHART.top + 13 },
			span === spans[0] ? "before" : "after"));
	return drawn;
}

// The longest waits that no program chose, as far as their labels have room.
function drawStalls(view) {
	const panel = panels[lastPart], marks = [], taken = [];
	for (const [index, wait] of profile.longWaits.entries()) {
		const x = Math.min(panel.x(wait.begin), panel.left + panel.width - CHART.stall + 20);
		if (marks.length === MOST_STALLS || wait.ns < MILLISECOND || !view.shown[wait.row] || rank(causes[causeOfRow[wait.row]]) ||
			taken.some((other) => Math.abs(other - x) < CHART.stall))
			continue;
		taken.push(x);
		marks.push(html("button", {
			style: `left:${x}px`, title: describeWait(wait), "data-wait": index, "data-focus": `stall ${index}`, click: () => showWait(index),
		}, `▼ ${time(wait.ns)}`));
	}
	element("stalls").replaceChildren(...marks);
}

// A drag changes neither the filters nor the hidden causes, so it can keep the weights of the bins.
function weightsOverTime(view, search) {
	const key = JSON.stringify([view.filters, view.hidden, state.search]), isOfPieces = view.after.part === pieces;
	if (keptWeights.key === key)
		return keptWeights;
	const groupOfRow = new Int16Array(rowCount).map((_, row) => (view.shown[row] ? causeOfRow[row] : -1));
	const matchOfRow = search && groupOfRow.map((group, row) => (group >= 0 && search.nodes[rows.node[row]] ? 0 : -1));
	keptWeights = {
		key, weights: parts.map((part) => overTime(isOfPieces ? pieces : part, groupOfRow, causes.length)),
		found: parts.map((part) => search && overTime(pieces || part, matchOfRow, 1)[0]),
	};
	return keptWeights;
}

function drawChart(view, search) {
	const chart = element("chart"), bottom = chart.clientHeight - CHART.bottom, right = chart.clientWidth;
	const width = (right - CHART.left - lastPart * CHART.between) / parts.length;
	const { weights, found } = weightsOverTime(view, search);
	panels = parts.map((_, i) => makePanel(i, CHART.left + i * (width + CHART.between), width, weights[i], found[i]));
	const peak = Math.max(...panels.flatMap((panel) => Array.from({ length: panel.count }, (_, i) => totalAt(panel, i))));
	const most = roundUp(peak || 1), y = (value) => bottom - (bottom - CHART.top) * value / most;
	chart.replaceChildren(
		makePatterns(),
		...panels.flatMap(drawGaps),
		...[0, most / 2, most].flatMap((value) => [
			svg("line", { class: "grid", x1: CHART.left, x2: right, y1: y(value), y2: y(value) }),
			svg("text", { x: CHART.left - 5, y: y(value) + 4, "text-anchor": "end" }, decimal(value)),
		]),
		svg("text", { transform: `translate(9 ${y(most / 2)}) rotate(-90)`, "text-anchor": "middle" }, LEVEL_UNIT),
		...panels.flatMap((panel) => [
			...drawAreas(panel, y),
			...(panel.found ? [svg("polyline", { class: "found", points: outline(panel, panel.found, y).join(" ") })] : []),
			...drawTicks(panel, bottom),
			...drawSpans(panel, spansInUse()),
		]),
		svg("g", { id: "picking" }));
	drawStalls(view);
}

function pickedSpan() {
	const { panel, anchor, column: at } = picking;
	return panels[panel].spanOf(Math.min(anchor, at), Math.max(anchor, at));
}

function describeSpan(span) {
	const part = parts[span.part], begin = timeOfBin(part, span.from), end = timeOfBin(part, span.to);
	const step = part.bin >= SECOND ? SECOND : 0;
	return `${clock(part, begin, step)} to ${clock(part, end, step)} (${time(end - begin)})`;
}

function showPicking() {
	if (!picking) {
		element("picking")?.replaceChildren();
		hideTip();
		return;
	}
	const panel = panels[picking.panel], span = pickedSpan(), box = element("chart").getBoundingClientRect();
	const levels = picking.anchor === picking.column ? panel.levels.map((values) => values[picking.column]) : [];
	const lines = rankCauses(levels).map(([cause, value]) => `${cause.name}: ${describeLevel(value)}`);
	element("picking").replaceChildren(band("cursor", xOfBin(panel, span.from), xOfBin(panel, span.to)));
	showTip([describeSpan(span), ...lines].join("\n"), box.left + xOfBin(panel, span.to), box.bottom - 30);
}

function pointAt(event) {
	const x = event.clientX - element("chart").getBoundingClientRect().left, isDragging = dragStart !== null;
	const panel = isDragging ? panels[picking.panel] : panels.findLast((other) => other.left <= x) || panels[0];
	const bin = (x - panel.left) / panel.width * panel.part.length / panel.part.bin;
	const at = clamp(Math.floor(bin / panel.step), 0, panel.count - 1);
	picking = { panel: panel.index, anchor: isDragging ? picking.anchor : at, column: at };
	showPicking();
}

function stopPicking() {
	picking = null;
	dragStart = null;
	showPicking();
}

function endDrag(event) {
	if (dragStart === null)
		return;
	pointAt(event);
	const span = pickedSpan(), isClick = Math.abs(event.clientX - dragStart) < LEAST_DRAG_PX;
	stopPicking();
	if (!isClick)
		addSpan(span);
	else if (state.spans.length)
		update({ spans: [] });
}

function moveCursor(steps, extend) {
	let { panel, column: at } = picking || { panel: 0, column: 0 };
	const next = panel + Math.sign(steps);
	if (!extend && panels[next] && at === (steps < 0 ? 0 : panels[panel].count - 1))
		[panel, at, steps] = [next, steps < 0 ? panels[next].count - 1 : 0, 0];
	const anchor = picking ? picking.anchor : 0;
	at = clamp(at + steps, 0, panels[panel].count - 1);
	picking = { panel, anchor: extend ? anchor : at, column: at };
	showPicking();
}

function onChartKey(event) {
	const steps = new Map([["ArrowLeft", -1], ["ArrowRight", 1], ["PageUp", -10], ["PageDown", 10],
		["Home", -Infinity], ["End", Infinity]]).get(event.key);
	if (steps) {
		moveCursor(steps, event.shiftKey);
	} else if (picking && (event.key === "Enter" || event.key === " ")) {
		const span = pickedSpan();
		picking.anchor = picking.column;
		addSpan(span);
	} else {
		return;
	}
	event.preventDefault();
}

function listenToDrags(target, { point, begin, end, stop, key }) {
	target.addEventListener("pointerdown", (event) => {
		if (event.button)
			return;
		point(event);
		begin(event);
		target.setPointerCapture(event.pointerId);
	});
	target.addEventListener("pointermove", point);
	target.addEventListener("pointerup", end);
	target.addEventListener("pointercancel", stop);
	target.addEventListener("pointerleave", (event) => target.hasPointerCapture(event.pointerId) || stop());
	target.addEventListener("blur", stop);
	target.addEventListener("keydown", key);
}

function listenToChart() {
	listenToDrags(element("chart"), {
		point: pointAt, begin: (event) => (dragStart = event.clientX), end: endDrag, stop: stopPicking, key: onChartKey,
	});
}
