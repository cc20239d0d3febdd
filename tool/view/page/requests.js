// SPDX-License-Identifier: GPL-2.0 OR MIT
// Reads what requests.c wrote, and finds where the time of some of a service's requests went.
//
// services  Each has its figures, unless its traffic is not request and answer.
//   edges     The lengths at which the rows of its heat map begin, and where the last one ends.
//   cells     All answered requests, four numbers for each cell: its slot of time, its row, their
//             number and their time.
//   requests  Those that were explained: the end, length, time in the queue, outcome, instants and
//             thread. Four numbers follow for each step: its chain, root cause, stage and length.

const OUTCOMES = ["", "closed without an answer", "no answer yet at the end"];
const REQUEST_FIELDS = 6;
// These two are those of breakdown.c and of the findings.
const LONGER_CHAIN_BONUS = 3;
const LEAST_INSTANTS = 10;

const services = (profile.services || []).map((service) => ({ ...service, read: once(() => readService(service)) }));
const isQueueing = (stage) => stage === "queued" || stage === "behind";
const isInferred = (stage) => ["called", "helped", "task"].includes(stage);

function inFours(flat, start) {
	return Array.from({ length: (flat.length - start) / 4 }, (_, i) => flat.slice(start + 4 * i, start + 4 * i + 4));
}

// Requests are counted in batches of about a second. An explained one has its exact time, so its count moves there.
function readCells(flat, slots, requests) {
	const cells = new Map(), cellAt = (slot, row) => getOrAdd(cells, `${slot} ${row}`, () => ({ slot, row, count: 0, ns: 0, spare: 0 }));
	const add = (to, count, ns) => Object.assign(to, { count: to.count + count, ns: to.ns + ns, spare: to.spare + count });
	for (const [slot, row, count, ns] of inFours(flat, 0))
		add(cellAt(Math.min(slot, slots - 1), row), count, ns);
	for (const { slot, row, outcome } of requests)
		cellAt(slot, row).spare -= outcome ? 0 : 1;
	for (const short of Array.from(cells.values()).sort((a, b) => a.slot - b.slot)) {
		for (const step of short.spare < 0 ? [-1, 1, -2, 2] : []) {
			const near = cellAt(short.slot + step, short.row), count = Math.max(0, Math.min(near.spare, -short.spare));
			const moved = count && near.ns * count / near.count;
			add(near, -count, -moved);
			add(short, count, moved);
		}
	}
	return Array.from(cells.values()).filter(({ count }) => count);
}

function readService({ edges, slot: slotNs, cells, requests }) {
	const slots = Math.max(1, Math.ceil(parts[lastPart].length / slotNs)), rowsUsed = edges.length - 1;
	const rowOf = (ns) => clamp(edges.findLastIndex((edge) => edge <= ns), 0, rowsUsed - 1);
	const readRequest = (flat, index) => {
		const [end, ns, queued, outcome, instants, thread] = flat;
		const steps = inFours(flat, REQUEST_FIELDS).map(([chain, root, stage, length]) =>
			({ chain: chains[chain], root, stage: profile.stages[stage], ns: length }));
		return {
			index, end, ns, queued, instants, steps, outcome: OUTCOMES[outcome], thread: names[thread],
			row: rowOf(ns), slot: Math.min(Math.floor(end / slotNs), slots - 1),
		};
	};
	const explained = requests.map(readRequest);
	return { slots, rows: rowsUsed, requests: explained, cells: readCells(cells, slots, explained) };
}

// A box is slots from `from` to before `to`, and rows from `low` to before `high`.
const isInBox = (box, { slot, row }) => !box || (slot >= box.from && slot < box.to && row >= box.low && row < box.high);

function boxOfSlow(service) {
	const { slots, rows: high } = service.read(), low = service.edges.indexOf(service.slow);
	return low > 0 && low < high ? { from: 0, to: slots, low, high } : null;
}

function addStep(found, step, ns) {
	if (step.stage === "parked" || !step.root) {
		found[step.stage === "parked" ? "parked" : "unknown"] += ns;
		return;
	}
	const cause = getOrAdd(found.causes, step.root, () => ({ root: step.root, ns: 0, queueing: 0, inferred: 0, ways: new Map() }));
	cause.ns += ns;
	cause.queueing += isQueueing(step.stage) ? ns : 0;
	cause.inferred += isInferred(step.stage) ? ns : 0;
	getOrAdd(cause.ways, step.chain.way, () => ({ chain: step.chain, size: 0 })).size +=
		ns * (step.chain.toRoot.length > 1 && step.chain.toRoot.at(-1).thread ? LONGER_CHAIN_BONUS : 1);
}

// As in breakdown.c, the explained requests of each power of two stand for the time of all requests of that length.
function breakDown(service, isWanted) {
	const { cells, requests } = service.read(), powers = new Map();
	const found = { count: 0, ns: 0, instants: 0, explained: 0, parked: 0, unknown: 0, causes: new Map() };
	const powerOf = ({ row }) =>
		getOrAdd(powers, Math.floor(Math.log2(service.edges[row] * 1.001)), () => ({ cells: [], requests: [] }));
	cells.filter(isWanted).forEach((one) => powerOf(one).cells.push(one));
	requests.filter((request) => !request.outcome && isWanted(request)).forEach((request) => powerOf(request).requests.push(request));
	for (const power of powers.values()) {
		// The count of a request can lie just outside --from and --to.
		const all = sum(power.cells.map(({ count }) => count)), explained = sum(power.requests.map((request) => request.ns));
		const ns = all >= power.requests.length ? sum(power.cells.map((one) => one.ns)) : explained;
		found.count += Math.max(all, power.requests.length);
		found.ns += ns;
		found.explained += power.requests.length;
		found.unknown += explained ? 0 : ns;
		for (const request of explained ? power.requests : []) {
			found.instants += request.instants;
			request.steps.forEach((step) => addStep(found, step, step.ns * ns / explained));
		}
	}
	return found;
}

// What the requests in a box spend their time on, beside all others. Each cause's figures are for one request.
function compareRequests(service, box) {
	const inside = breakDown(service, (item) => isInBox(box, item)), rest = breakDown(service, (item) => !isInBox(box, item));
	const found = Array.from(inside.causes.values(), (cause) => {
		const each = cause.ns / inside.count, usual = (rest.causes.get(cause.root)?.ns || 0) / (rest.count || 1);
		return { ...cause, each, usual, extra: Math.max(0, each - usual), chain: heaviest(Array.from(cause.ways.values())).chain };
	});
	found.sort((a, b) => b.extra - a.extra || b.each - a.each);
	return { inside, rest, causes: found, extra: sum(found.map((cause) => cause.extra)) };
}

// Why no cause is named, or nothing. Time that is not explained could hide a larger one.
function doubtAbout({ inside, rest, causes: [top] }) {
	if (inside.instants < LEAST_INSTANTS)
		return "Too few of them were explained to say why.";
	if (!top || inside.parked / inside.count - rest.parked / (rest.count || 1) > top.extra)
		return "They are mostly parked: no thread or call is known to work on them, as in a long poll.";
	if (inside.unknown / inside.count + rest.unknown / (rest.count || 1) > top.extra)
		return "Too much of the time is of requests that were not explained to say why.";
	return "";
}

function describeDifference(difference) {
	const { inside, rest, causes: [top], extra } = difference, mean = ({ ns, count }) => ns / count;
	if (!inside.count)
		return "No answered request is in this box.";
	const take = (group) => `${group.count === 1 ? "takes" : "take"} ${time(mean(group))}`;
	const means = `${counted(inside.count, "request")} in this box ${take(inside)}${inside.count === 1 ? "" : " on average"}` +
		`${rest.count ? `, and the other ${number(rest.count)} ${take(rest)}` : ""}.`;
	if (rest.count && mean(inside) < rules.ratio * mean(rest))
		return `${means} They are not clearly slower.`;
	if (doubtAbout(difference))
		return `${means} ${doubtAbout(difference)}`;
	const notes = [
		...(top.queueing >= top.ns / 2 ? [` ${percent(top.queueing, top.ns)} of that is queueing behind it.`] : []),
		...(top.inferred >= top.ns / 2 ? [" That this was for them is inferred from the times."] : []),
	];
	const share = rest.count ? `${percent(top.extra, extra)} of their extra time` : `${percent(top.ns, inside.ns)} of their time`;
	return `${means} For ${share}, ${describeChain(top.chain)}.${notes.join("")}`;
}
