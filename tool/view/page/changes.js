// SPDX-License-Identifier: GPL-2.0 OR MIT
// What has changed between two spans. The rules are those of changes.c and of the report's comparison.c,
// and a test runs both on the same cases.

const { rules } = profile;

// The weight of each row in each of some equal parts of a span, and the time that was traced in them.
function findBatches({ part, span, weight }) {
	const begin = timeOfBin(part, span.from), length = timeOfBin(part, span.to) - begin, { cells } = part;
	const edge = (batch) => begin + length * batch / rules.batches, weights = new Float32Array(rowCount * rules.batches);
	for (let i = 0; i < cells.count && cells.first[i] < span.to; i++) {
		if (cells.end[i] <= span.from || !weight[cells.row[i]])
			continue;
		const from = timeOfBin(part, cells.first[i]), to = timeOfBin(part, cells.end[i]);
		let batch = Math.max(0, Math.floor((from - begin) * rules.batches / length));
		for (; batch < rules.batches && edge(batch) < to; batch++)
			weights[cells.row[i] * rules.batches + batch] +=
				cells.weight[i] * (Math.min(to, edge(batch + 1)) - Math.max(from, edge(batch))) / (to - from);
	}
	return { weights, times: Array.from({ length: rules.batches }, (_, i) => tracedBetween(part, edge(i), edge(i + 1))) };
}

// The variance of a rate that comes from an unsteady load.
function batchVariance(tally, { measured, rate }) {
	const { weights, times } = (measured.batches ??= findBatches(measured)), sums = times.map(() => 0);
	const count = times.filter((ns) => ns > 0).length;
	tally.forEachRow((row) => {
		for (let batch = 0; batch < sums.length; batch++)
			sums[batch] += weights[row * sums.length + batch];
	});
	const squares = sum(sums.map((weight, batch) => (weight - rate * times[batch]) ** 2));
	return count > 1 ? squares * count / (count - 1) / measured.ns ** 2 : 0;
}

function samplingVariance(sides) {
	const over = (term) => sum(sides.map(({ measured, variance }) => term(measured.ns, variance, measured.sample)));
	const together = over((_, variance) => variance) / over((ns) => ns) * over((ns) => 1 / ns);
	return Math.max(over((ns, variance) => variance / ns ** 2), together) +
		(byCount ? 0 : over((ns, _, sample) => (sample / ns) ** 2));
}

function isClear(tally, sides) {
	const [low, high] = sides[1].rate > sides[0].rate ? sides : [sides[1], sides[0]], size = high.rate - low.rate;
	if (high.rate < rules.ratio * low.rate)
		return false;
	tally.forEachRow((row) => sides.forEach((side) => {
		side.variance += side.measured.variance[row];
		side.longest = Math.max(side.longest, side.measured.weight[row] && side.measured.longest[row]);
	}));
	if (size <= rules.samplingErrors * Math.sqrt(samplingVariance(sides)))
		return false;
	// A rare stall, which the other side was long enough to have had too.
	if (!byCount && high.longest >= rules.stall && high.longest / rules.suddenRatio >= low.longest &&
		size >= low.rate && 2 * size * low.measured.ns >= rules.stall)
		return true;
	return level(size) >= (byCount ? 1 : rules.rate) && (high.rate >= rules.suddenRatio * low.rate ||
		size > rules.batchErrors * Math.sqrt(batchVariance(tally, low) + batchVariance(tally, high)));
}

// A tally's rates, and whether they differ by more than noise.
function changeOf(tally, { before, after }) {
	if (!tally.change) {
		const was = tally.before / before.ns, now = tally.after / after.ns;
		const side = (measured, rate) => ({ measured, rate, variance: 0, longest: 0 });
		tally.change = { was, now, rise: now - was, clear: isClear(tally, [side(before, was), side(after, now)]) };
	}
	return tally.change;
}

// The objects that have clearly changed, if they explain most of their cause's change. Or else the cause.
function listCause(group, view) {
	const { rise, clear } = changeOf(group, view), riseOf = (object) => changeOf(object, view).rise;
	const byObject = view.before.part.hasObjects === view.after.part.hasObjects;
	const objects = (byObject ? groupByKey(view, "object", group.rows) : []).filter((object) => changeOf(object, view).clear);
	objects.forEach((object) => (object.object = names[object.key]));
	if (!clear)
		return objects.filter((object) => rise / riseOf(object) >= 0.5);
	const alike = objects.filter((object) => riseOf(object) * rise > 0);
	return sum(alike.map(riseOf)) / rise >= 0.5 ? alike : [group];
}

// The changes that the report would list: what got worse and then what got better, each with planned waits last.
function listChanges(view) {
	const isComparable = ({ row }) =>
		valueIn("cause", row) !== "on-cpu" || (view.before.part.hasRunning && view.after.part.hasRunning);
	const section = ({ change, row }) => 2 * (change.rise < 0) + causes[causeOfRow[row]].planned;
	view.changes ??= groupByProgramAndCause(view).filter(isComparable).flatMap((group) => listCause(group, view)).sort(
		(a, b) => section(a) - section(b) || Math.abs(b.change.rise) - Math.abs(a.change.rise));
	return view.changes;
}

// The word for a tally with no clear change. Clear changes inside it can cancel out, or drown in the rest.
function wordForUnclear(tally, view) {
	const riseOfRow = (row) => view.after.weight[row] / view.after.ns - view.before.weight[row] / view.before.ns;
	const inside = new Map();
	view.changeOfRow ??= new Map(listChanges(view).flatMap((listed) => listed.rows.map((row) => [row, listed])));
	tally.forEachRow((row) => {
		const listed = view.changeOfRow.get(row);
		if (listed)
			inside.set(listed, (inside.get(listed) || 0) + riseOfRow(row));
	});
	return Array.from(inside).some(([listed, rise]) => rise / listed.change.rise >= 0.5) ? "mixed" : "noise";
}

function describeChange(tally, view) {
	const { was, now, rise, clear } = changeOf(tally, view);
	const verdict = clear ? signed(rise) :
		wordForUnclear(tally, view) === "mixed" ? "only parts of it changed clearly" : "no clear change";
	return `${eachSecond(was)} each second before, ${eachSecond(now)} after: ${verdict}`;
}

function describeListed(listed, view) {
	const { was, now, rise } = listed.change, cause = causes[causeOfRow[listed.row]];
	const partOf = (place) => (place.after / view.after.ns - place.before / view.before.ns) / rise;
	const place = groupByKey(view, "place", listed.rows).reduce((a, b) => (partOf(b) > partOf(a) ? b : a));
	return `${valueIn("program", listed.row)} ${cause.name === "on-cpu" ? "runs" : "waits"} ` +
		`${describeReason(cause, listed.object ?? NONE)}: ${eachSecond(now)} each second, and ` +
		`${was ? eachSecond(was) : "none"} before, ${partOf(place) >= 0.9 ? "in" : "in part in"} ${names[place.key]}.`;
}
