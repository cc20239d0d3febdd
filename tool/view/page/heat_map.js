// SPDX-License-Identifier: GPL-2.0 OR MIT
// A service's requests by time and length, on which a box is drawn.

const HEAT = { left: 58, top: 6, bottom: 17, label: 17, reach: 7 };

let heat = null;
// What a drag or the keyboard is selecting: the cells at two corners.
let boxing = null;
let boxStart = null;

function makeHeat(service) {
	const map = element("heat"), { slots, rows: rowsUsed } = service.read(), part = parts[lastPart];
	const width = map.clientWidth - HEAT.left, bottom = map.clientHeight - HEAT.bottom;
	const [least, most] = [service.edges[0], service.edges.at(-1)].map(Math.log2);
	const x = (ns) => HEAT.left + width * Math.min(ns / (part.length || 1), 1);
	const y = (ns) => bottom - (bottom - HEAT.top) * clamp((Math.log2(ns) - least) / (most - least), 0, 1);
	return { service, part, slots, rows: rowsUsed, left: HEAT.left, width, bottom, x, y };
}

function boxShape(className, { from, to, low, high }, more = {}) {
	const { service: { slot, edges }, x, y } = heat;
	return svg("rect", {
		class: className, x: x(from * slot), width: x(to * slot) - x(from * slot),
		y: y(edges[high]), height: y(edges[low]) - y(edges[high]), ...more,
	});
}

// Even one request must show beside thousands, so the scale is logarithmic.
function drawHeatCells() {
	const { cells } = heat.service.read(), most = cells.reduce((largest, { count }) => Math.max(largest, count), 2);
	return cells.map(({ slot, row, count }) => boxShape("heat", { from: slot, to: slot + 1, low: row, high: row + 1 },
		{ "fill-opacity": 0.16 + 0.7 * Math.log(count) / Math.log(most) }));
}

function drawLengthAxis() {
	const { edges } = heat.service, drawn = [];
	const round = Array.from({ length: 16 }, (_, i) => 10 ** (i + 3));
	const [steps] = [[1, 2, 5], [1, 3], [1]].filter((some, i) => i === 2 || heat.y(edges[0]) - heat.y(edges[0] * some[1]) >= HEAT.label);
	let last = Infinity;
	for (const ns of round.flatMap((power) => steps.map((step) => step * power))) {
		const y = heat.y(ns);
		if (ns < edges[0] || ns > edges.at(-1) || last - y < HEAT.label * 0.7)
			continue;
		last = y;
		drawn.push(svg("line", { class: "grid", x1: HEAT.left, x2: HEAT.left + heat.width, y1: y, y2: y }),
			svg("text", { x: HEAT.left - 5, y: y + 4, "text-anchor": "end" }, time(ns).replace(/\.0+ /, " ")));
	}
	return drawn;
}

// One path holds all marks of a kind, because there can be thousands.
function drawMarks(className, requests, shape) {
	const d = requests.map((request) => `M${heat.x(request.end).toFixed(1)} ${heat.y(request.ns).toFixed(1)}${shape}`);
	return svg("path", { class: className, d: d.join("") });
}

function drawHeatMap(service) {
	const { requests } = service.read(), chosen = requests[state.request];
	heat = makeHeat(service);
	const gaps = heat.part.gaps.map((gap) => gap.map(heat.x)).map(([left, right]) =>
		svg("rect", { class: "gap", x: left, width: right - left, y: HEAT.top, height: heat.bottom - HEAT.top },
			svg("title", {}, "not traced")));
	element("heat").replaceChildren(
		...gaps, ...drawLengthAxis(), ...drawHeatCells(), ...drawTicks(heat, heat.bottom),
		drawMarks("marks", requests.filter((request) => !request.outcome), "h.01"),
		drawMarks("unanswered", requests.filter((request) => request.outcome), "m-3-3l6 6m0-6l-6 6"),
		...(state.box ? [boxShape("span", state.box)] : []),
		...(chosen ? [svg("circle", { class: "chosen", cx: heat.x(chosen.end), cy: heat.y(chosen.ns), r: 6 })] : []),
		svg("g", { id: "boxing" }));
}

function pickedBox() {
	const { anchor, at } = boxing;
	return {
		from: Math.min(anchor.slot, at.slot), to: Math.max(anchor.slot, at.slot) + 1,
		low: Math.min(anchor.row, at.row), high: Math.max(anchor.row, at.row) + 1,
	};
}

function describeHeatBox({ slot, edges }, { from, to, low, high }) {
	const part = parts[lastPart], [begin, end] = [from, to].map((index) => clock(part, Math.min(index * slot, part.length), SECOND));
	return `${begin} to ${end}, ${time(edges[low])} to ${time(edges[high])}`;
}

function showBoxing() {
	element("boxing")?.replaceChildren(...(boxing ? [boxShape("cursor", pickedBox())] : []));
	if (!boxing) {
		hideTip();
		return;
	}
	const box = pickedBox(), { right, bottom } = element("boxing").getBoundingClientRect();
	const count = sum(heat.service.read().cells.filter((one) => isInBox(box, one)).map((one) => one.count));
	showTip(`${describeHeatBox(heat.service, box)}\n${counted(count, "request")}`, right, bottom);
}

function stopBoxing() {
	boxing = null;
	boxStart = null;
	showBoxing();
}

function heatPoint(event) {
	const { left, top } = element("heat").getBoundingClientRect();
	return { x: event.clientX - left, y: event.clientY - top };
}

function pointAtHeat(event) {
	const { x, y } = heatPoint(event), { slot, edges } = heat.service;
	const at = {
		slot: clamp(Math.floor((x - HEAT.left) / heat.width * heat.part.length / slot), 0, heat.slots - 1),
		row: clamp(edges.findLastIndex((edge) => heat.y(edge) >= y), 0, heat.rows - 1),
	};
	boxing = { anchor: boxStart ? boxing.anchor : at, at };
	showBoxing();
}

// A click takes the nearest request, or else clears the box.
function clickHeat(point) {
	const near = heat.service.read().requests.map((request) =>
		({ request, size: HEAT.reach - Math.hypot(heat.x(request.end) - point.x, heat.y(request.ns) - point.y) }));
	if (near.some(({ size }) => size >= 0))
		update({ request: heaviest(near).request.index });
	else if (state.box)
		update({ box: null, request: -1 });
}

function endBox(event) {
	if (!boxStart)
		return;
	pointAtHeat(event);
	const box = pickedBox(), point = heatPoint(event);
	const isClick = Math.hypot(point.x - boxStart.x, point.y - boxStart.y) < LEAST_DRAG_PX;
	stopBoxing();
	if (isClick)
		clickHeat(point);
	else
		update({ box, request: -1 });
}

function onHeatKey(event) {
	const steps = new Map([
		["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, 1]], ["ArrowDown", [0, -1]],
		["Home", [-Infinity, 0]], ["End", [Infinity, 0]], ["PageUp", [0, 4]], ["PageDown", [0, -4]],
	]).get(event.key);
	if (steps) {
		const corner = { slot: 0, row: heat.rows - 1 }, { anchor, at: old } = boxing || { anchor: corner, at: corner };
		const at = { slot: clamp(old.slot + steps[0], 0, heat.slots - 1), row: clamp(old.row + steps[1], 0, heat.rows - 1) };
		boxing = { anchor: event.shiftKey ? anchor : at, at };
		showBoxing();
	} else if (boxing && (event.key === "Enter" || event.key === " ")) {
		const box = pickedBox();
		boxing.anchor = boxing.at;
		update({ box, request: -1 });
	} else {
		return;
	}
	event.preventDefault();
}

function listenToHeat() {
	listenToDrags(element("heat"), {
		point: pointAtHeat, begin: (event) => (boxStart = heatPoint(event)), end: endBox, stop: stopBoxing, key: onHeatKey,
	});
}
