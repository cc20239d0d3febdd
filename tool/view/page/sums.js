// SPDX-License-Identifier: GPL-2.0 OR MIT
// Adds the rows up for a span of time, as --from and --to would.

const LENGTH_CLASSES = 56;
// What is left of a row's weight below this, in nanoseconds, is rounding.
const LEAST_LEFT = 1000;

// For each row, whether it has all these values. A filter is a key and a value.
function rowsWith(filters) {
	const passes = new Uint8Array(rowCount).fill(1);
	for (const [key, value] of filters) {
		const wanted = names.indexOf(value), values = keys.get(key);
		for (let row = 0; row < rowCount; row++)
			passes[row] &= values[row] === wanted;
	}
	return passes;
}

// A span cuts the waits that cross its ends. This is good to a bin.
function longestWithin({ cells, bin }, i, { from, to }) {
	const first = cells.first[i], end = cells.end[i];
	if (cells.waits[i])
		return Math.min(cells.longest[i], (cells.passing[i] ? to - from : end - from) * bin);
	return Math.min(cells.longest[i], (to - Math.max(first - 1, from)) * bin);
}

// Each row's weight, waits, variance and longest wait in a span. The lengths are only of the rows that are shown.
function measure(part, span, shown) {
	const { cells } = part, { from, to } = span, whole = isWhole(span);
	const [weight, count, variance, longest] = [0, 0, 0, 0].map(() => new Float64Array(rowCount));
	const lengths = new Float64Array(LENGTH_CLASSES * causes.length);
	const lengthCounts = new Float64Array(LENGTH_CLASSES);
	let sample = 0;
	for (let i = 0; i < cells.count && cells.first[i] < to; i++) {
		const row = cells.row[i], first = cells.first[i], end = cells.end[i];
		if (end <= from)
			continue;
		const share = (Math.min(end, to) - Math.max(first, from)) / (end - first), inside = cells.weight[i] * share;
		const seen = cells.waits[i] * share + (end >= to ? cells.passing[i] : 0);
		weight[row] += inside;
		count[row] += seen;
		if (cells.longest[i] > longest[row])
			longest[row] = Math.max(longest[row], longestWithin(part, i, span));
		if (part.sampled)
			variance[row] += inside * inside;
		if (cells.flags[i] & CELL.estimate) {
			variance[row] += inside * part.sampleOfRow[row];
			sample = shown[row] ? part.sample : sample;
		}
		if (shown[row] && rows.count[row]) {
			lengths[cells.lengthClass[i] * causes.length + causeOfRow[row]] += inside;
			lengthCounts[cells.lengthClass[i]] += seen;
		}
	}
	for (let row = part.firstRow; whole && row < part.firstRow + part.rowCount; row++) {
		weight[row] = rows.weight[row];
		count[row] = rows.count[row] / WEIGHT_OF_ONE;
		variance[row] = rows.error[row] ** 2;
	}
	return { part, span, weight, count, variance, longest, lengths, lengthCounts, sample, ns: tracedTime(part, from, to) };
}

// A quiet wait through all of a span is dormant there. A cell lacks the bins in which its waits begin and end.
function setDormantAside(measured, shown) {
	const { part, span: { from, to }, weight, count, lengths, lengthCounts } = measured, { cells } = part;
	for (const i of isWhole(measured.span) ? [] : part.quiet) {
		const first = cells.first[i], end = cells.end[i], row = cells.row[i];
		if ((first > from && !(cells.flags[i] & CELL.openStart)) || (end < to && !(cells.flags[i] & CELL.openEnd)))
			continue;
		const ns = cells.passing[i] * tracedTime(part, Math.max(from, first - 1), Math.min(to, end + 1));
		if (ns <= 0)
			continue;
		const moved = weight[row] - ns < LEAST_LEFT ? weight[row] : ns, number = Math.min(cells.passing[i], count[row]);
		for (const [changed, sign] of [[row, -1], [dormantRows.get(row), 1]]) {
			const at = cells.lengthClass[i] * causes.length + causeOfRow[changed];
			weight[changed] += sign * moved;
			count[changed] += sign * number;
			if (shown[changed]) {
				lengths[at] = lengths[at] + sign * moved < LEAST_LEFT ? 0 : lengths[at] + sign * moved;
				lengthCounts[cells.lengthClass[i]] += sign * number;
			}
		}
	}
	return measured;
}

const kindOfRow = once(() => {
	const numbers = new Map(), used = ["thread", "program", "cause", "place"].filter((key) => keys.has(key));
	return Uint32Array.from(causeOfRow, (_, row) =>
		getOrAdd(numbers, used.map((key) => keys.get(key)[row]).join(), () => numbers.size));
});

// A piece does not know its wait. So the pieces of a thread and place lose the share that is dormant in its waits.
function measurePieces(own, shown) {
	const measured = measure(pieces, own.span, shown), moved = Array.from(dormantRows).filter(([, twin]) => own.weight[twin]);
	if (!moved.length)
		return measured;
	const kinds = kindOfRow(), [awake, asleep] = [0, 0].map(() => new Float64Array(rowCount));
	for (let row = 0; row < own.part.rowCount; row++)
		awake[kinds[row]] += own.weight[row];
	for (const [row, twin] of moved) {
		asleep[kinds[row]] += own.weight[twin];
		measured.weight[twin] = own.weight[twin];
		measured.count[twin] = own.count[twin];
	}
	for (let row = pieces.firstRow; row < pieces.firstRow + pieces.rowCount; row++)
		if (asleep[kinds[row]])
			measured.weight[row] *= awake[kinds[row]] / (awake[kinds[row]] + asleep[kinds[row]]);
	return measured;
}

// The weight in each bin, for each of `groupCount` groups. A row of group -1 is left out.
function overTime(part, groupOfRow, groupCount) {
	const steps = Array.from({ length: groupCount }, () => new Float64Array(part.bins + 1));
	const { cells } = part;
	for (let i = 0; i < cells.count; i++) {
		const group = groupOfRow[cells.row[i]], each = cells.weight[i] / (cells.end[i] - cells.first[i]);
		if (group >= 0) {
			steps[group][cells.first[i]] += each;
			steps[group][cells.end[i]] -= each;
		}
	}
	for (const bins of steps)
		for (let bin = 1; bin < bins.length; bin++)
			bins[bin] += bins[bin - 1];
	return steps;
}

// Some rows, added up. Without a comparison, all is "after".
class Tally {
	after = 0;
	before = 0;
	count = 0;
	ownCount = 0;
	// What decides its order and its width. In a comparison, that is the larger of each row's rates.
	size = 0;
	// What was added: rows, and other tallies.
	rows = [];
	members = [];

	addRow({ before, after }, row) {
		this.rows.push(row);
		this.after += after.weight[row];
		this.count += after.count[row];
		this.ownCount += after.count[row] * rows.own[row] / 100;
		this.before += before ? before.weight[row] : 0;
		this.size = before ? Math.max(this.before / before.ns, this.after / after.ns) : this.after;
	}

	add(other) {
		this.members.push(other);
		this.after += other.after;
		this.before += other.before;
		this.count += other.count;
		this.ownCount += other.ownCount;
		this.size += other.size;
	}

	forEachRow(action) {
		this.rows.forEach(action);
		this.members.forEach((member) => member.forEachRow(action));
	}
}

// Some rows, by default the shown ones, by a number that each has.
function groupRows(view, numberOfRow, some = view.rows) {
	const groups = new Map();
	for (const row of some) {
		const key = numberOfRow(row);
		let group = groups.get(key);
		if (!group) {
			group = new Tally();
			group.key = key;
			group.row = row;
			groups.set(key, group);
		}
		group.addRow(view, row);
	}
	return Array.from(groups.values());
}

function groupByKey(view, key, some) {
	const values = keys.get(key);
	return groupRows(view, (row) => values[row], some);
}

const groupByProgramAndCause = (view) => groupByKey(view, "program").flatMap((group) => groupByKey(view, "cause", group.rows));
const heaviest = (groups) => groups.reduce((a, b) => (b.size > a.size ? b : a));
const weightOfRow = ({ before, after }, row) => after.weight[row] + (before ? before.weight[row] : 0);

// Pairs of a cause and its weight, the heaviest first.
const rankCauses = (weights) =>
	causes.map((cause) => [cause, weights[cause.index]]).filter(([, weight]) => weight).sort((a, b) => b[1] - a[1]);

function addUp(measures, passes, shown) {
	const view = {
		shown, rows: [], after: measures.at(-1), before: measures.at(-2), total: new Tally(),
		ofCause: causes.map(() => new Tally()), hasCause: [], merged: 0,
	};
	const mergedName = names.indexOf(MERGED), places = keys.get("place");
	for (let row = 0; row < rowCount; row++) {
		view.hasCause[causeOfRow[row]] ||= passes[row] && rows.weight[row];
		if (!passes[row] || !weightOfRow(view, row))
			continue;
		view.ofCause[causeOfRow[row]].addRow(view, row);
		if (!shown[row])
			continue;
		view.rows.push(row);
		view.total.addRow(view, row);
		view.merged += places[row] === mergedName ? view.after.weight[row] : 0;
	}
	return view;
}

// All that follows from the spans, the filters and the hidden causes. Its `chained()` gives the same of the pieces.
function makeView({ spans, filters, hidden }) {
	const passes = rowsWith(filters), isHidden = causes.map((cause) => hidden.includes(cause.name));
	const shown = passes.map((passed, row) => passed && !isHidden[causeOfRow[row]]);
	// A span that was not traced has no rates, so nothing is compared with it.
	const untraced = spans.filter((span) => !tracedTime(parts[span.part], span.from, span.to));
	const used = untraced.length ? untraced.slice(-1) : spans;
	const measures = used.map((span) => setDormantAside(measure(parts[span.part], span, shown), shown));
	const finish = (view) => Object.assign(view, { untraced, hidden, filters, chained: () => (pieces ? chained() : view) });
	const chained = once(() => finish(addUp(measures.map((own) => measurePieces(own, shown)), passes, shown)));
	return filters.some(([key]) => isChainKey(key)) ? chained() : finish(addUp(measures, passes, shown));
}
