// SPDX-License-Identifier: GPL-2.0 OR MIT
// The table, the histogram and the longest waits.

const MOST_ROWS = 100;
const MOST_LONG_WAITS = 40;
const MOST_ALIKE = 3;
const MOST_LABELS = 6;

const dot = (cause) => html("span", { class: "dot", style: `background:${cause.colour}`, title: cause.name });
const cell = (text, className = "") => html("td", { class: className }, text);

function figures(tally, view) {
	if (!view.before)
		return [amount(tally.after), percent(tally.after, view.total.after), tally.count ? number(tally.count) : ""].map(
			(text) => cell(text));
	const { was, now, rise, clear } = tally.change(view);
	return [
		cell(was ? eachSecond(was) : "none"), cell(now ? eachSecond(now) : "none"),
		clear ? cell(signed(rise), rise > 0 ? "worse" : "better") : cell("noise", "faint"),
	];
}

// What got worse comes first, then what got better, and then the rest.
function sortGroups(groups, view) {
	for (const group of view.before ? groups : []) {
		const { rise, clear } = group.change(view);
		Object.assign(group, { section: clear ? Number(rise < 0) : 2, size: clear ? Math.abs(rise) : group.size });
	}
	return groups.sort((a, b) => a.section - b.section || b.size - a.size);
}

function onRowKey(event) {
	const next = new Map([["ArrowUp", "previousSibling"], ["ArrowDown", "nextSibling"]]).get(event.key);
	if (event.key === "Enter") {
		const table = event.target.closest("table");
		event.target.click();
		table.querySelector("tbody tr")?.focus();
	} else if (next) {
		event.target[next]?.focus();
		event.preventDefault();
	}
}

function drawRest(groups, view, width) {
	const rest = new Tally();
	groups.forEach((group) => rest.add(group));
	return html("tr", { class: "faint" }, ...[cell(`${number(groups.length)} more`), ...figures(rest, view)].slice(0, width));
}

function causeOfGroup(group, key) {
	const chain = (key === "root" || key === "chain") && chainOf(group.row);
	return chain ? causeByName(chain.toRoot.at(-1).cause) : rankCauses(group.causes)[0][0];
}

function drawTable(view) {
	const key = state.by, values = keys.get(key), groups = sortGroups(groupRows(view, (row) => values[row]), view);
	const shown = groups.slice(0, MOST_ROWS), largest = Math.max(...shown.map((group) => group.size));
	const body = shown.map((group, index) => {
		const width = percent(group.size, largest), name = names[group.key];
		const style = `background:linear-gradient(90deg, var(--bar) ${width}, transparent 0)`;
		return html("tr", { tabindex: index ? -1 : 0, click: () => addFilter(key, name), keydown: onRowKey },
			html("td", { title: name, style }, dot(causeOfGroup(group, key)), name), ...figures(group, view));
	});
	if (groups.length > MOST_ROWS)
		body.push(drawRest(groups.slice(MOST_ROWS), view, 4));
	const headings = view.before ? [`${key}, each second`, "before", "after", "change"] : [key, "total", "share", "waits"];
	element("key").value = key;
	element("table").classList.toggle("wraps", key === "root" || key === "chain");
	element("table").replaceChildren(
		html("thead", {}, html("tr", {}, ...headings.map((text) => html("th", {}, text)))), html("tbody", {}, ...body));
}

const leastOfClass = (index) => (index ? 1000 * 2 ** (index - 1) : 0);
const weightsOfClass = (measured, index) => measured.lengths.subarray(index * causes.length, (index + 1) * causes.length);

function drawClass(index, measures, peak, hasLabel) {
	const stacks = measures.map((measured, side) => html(
		"div", { class: side < measures.length - 1 ? "stack before" : "stack" },
		...stackedCauses.map((cause) => [cause, weightsOfClass(measured, index)[cause.index]]).filter(
			([, weight]) => weight).map(([cause, weight]) => html(
			"div", { style: `height:${percent(weight / measured.ns, peak)};background:${cause.colour}` }))));
	const figuresText = measures.map((measured) =>
		`${amount(sum(weightsOfClass(measured, index)))}, ${waits(measured.lengthCounts[index])}`).join(" before; ");
	const text = `${time(leastOfClass(index))} to ${time(leastOfClass(index + 1))}: ${figuresText}`;
	return html("div", {
		role: "img", "aria-label": text, mousemove: (event) => showTip(text, event.clientX, event.clientY), mouseleave: hideTip,
	}, html("div", { class: "stacks" }, ...stacks), html("small", {}, hasLabel ? time(leastOfClass(index)) : ""));
}

function drawHistogram(view) {
	const measures = [view.before, view.after].filter(Boolean);
	const heights = Array.from({ length: LENGTH_CLASSES }, (_, index) =>
		Math.max(...measures.map((measured) => sum(weightsOfClass(measured, index)) / measured.ns)));
	const first = heights.findIndex(Boolean), count = first < 0 ? 0 : heights.findLastIndex(Boolean) + 1 - first;
	const every = Math.ceil(count / MOST_LABELS);
	element("histogram").replaceChildren(...Array.from({ length: count }, (_, i) =>
		drawClass(first + i, measures, Math.max(...heights), i % every === 0 && i + every / 2 <= count)));
	element("lengths-note").textContent =
		`height is ${byCount ? "their number" : "the time in them"}${view.before ? "; pale is before" : ""}`;
}

function describeWhat(row) {
	const object = valueIn("object", row);
	return `${valueIn("cause", row)}${object === NONE ? "" : ` ${object}`}`;
}

const describeWait = (wait) => `${names[wait.thread]}, ${describeWhat(wait.row)}`;

function describeStack(wait) {
	const frames = pathOf(rows.node[wait.row]).slice(profile.byFrames + 1).map((frame) => names[frame >> 1]);
	const facts = ["holder", "waker", "syscall", "device", "cgroup"].filter(
		(key) => valueIn(key, wait.row) !== NONE).map((key) => `${key} ${valueIn(key, wait.row)}`);
	const waker = frames.includes("--") ? frames.splice(frames.indexOf("--")).slice(1) : [];
	const chain = chainOf(wait.row), links = chain ? chain.shown.slice(1) : [];
	if (chain && frames.includes(WAITS_FOR))
		frames.splice(frames.indexOf(WAITS_FOR));
	return [
		`began ${clock(parts[lastPart], wait.begin)}${wait.open ? "; the trace has only part of it" : ""}`,
		...(facts.length ? [facts.join(", ")] : []),
		...frames.reverse().map((name) => `  ${name}`),
		...(links.length ? ["its heaviest chain", ...links.map((link) => `  ↳ ${link.text}${placeOf(link)}`)] : []),
		...(waker.length ? ["woken by", ...waker.map((name) => `  ${name}`)] : []),
	].join("\n");
}

function drawWait(wait, index) {
	const toggle = (event) => {
		event.preventDefault();
		update({ wait: state.wait === index ? -1 : index }, true);
		element("longest").querySelector(`[data-wait="${index}"] summary`)?.focus();
	};
	return html("details", { "data-wait": index, ...(index === state.wait ? { open: "" } : {}) },
		html("summary", { click: toggle }, html("b", {}, `${time(wait.ns)}${wait.open ? "+" : ""}`),
			dot(causes[causeOfRow[wait.row]]), describeWait(wait)),
		...(index === state.wait ? [html("pre", {}, describeStack(wait))] : []));
}

function overlaps(wait, span) {
	const part = parts[lastPart];
	return span.part === lastPart && wait.begin < timeOfBin(part, span.to) && wait.begin + wait.ns > timeOfBin(part, span.from);
}

// Waits that a program chose come last, and so do further waits of a kind that is listed already.
function drawLongest(view) {
	const alike = new Map(), listed = [];
	for (const [index, wait] of profile.longWaits.entries()) {
		if (index !== state.wait && !(view.shown[wait.row] && overlaps(wait, view.after.span)))
			continue;
		// Where a thread loses its CPU is chance.
		const place = ["cpu", "throttled", "cpu-or-quota"].includes(valueIn("cause", wait.row)) ? [] : ["place"];
		const kind = ["program", "cause", "object", ...place].map((key) => valueIn(key, wait.row)).join("\n");
		alike.set(kind, (alike.get(kind) || 0) + 1);
		listed.push({ index, section: 2 * rank(causes[causeOfRow[wait.row]]) + (alike.get(kind) > MOST_ALIKE) });
	}
	listed.sort((a, b) => a.section - b.section);
	element("longest").replaceChildren(...listed.filter(({ index }, i) => i < MOST_LONG_WAITS || index === state.wait).map(
		({ index }) => drawWait(profile.longWaits[index], index)));
	element("longest-note").textContent = [
		...(view.before ? ["after"] : []),
		...(profile.hasAllWaits ? [] : ["a few are kept for each program and time"]),
	].join("; ");
}

function showWait(index) {
	update({ wait: index }, true);
	element("longest").querySelector("[open]")?.scrollIntoView({ block: "start" });
}
