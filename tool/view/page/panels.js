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
	const { was, now, rise, clear } = changeOf(tally, view);
	return [
		cell(was ? eachSecond(was) : "none"), cell(now ? eachSecond(now) : "none"),
		clear ? cell(signed(rise), rise > 0 ? "worse" : "better") : cell(wordForUnclear(tally, view), "faint"),
	];
}

// What got worse comes first, then what got better, and then the rest.
function sortGroups(groups, view) {
	for (const group of view.before ? groups : []) {
		const { rise, clear } = changeOf(group, view);
		Object.assign(group, { section: clear ? Number(rise < 0) : 2, size: clear ? Math.abs(rise) : group.size });
	}
	return groups.sort((a, b) => a.section - b.section || b.size - a.size);
}

function onRowKey(event) {
	const next = new Map([["ArrowUp", "previousSibling"], ["ArrowDown", "nextSibling"]]).get(event.key);
	if (event.key === "Enter") {
		event.target.click();
	} else if (next) {
		event.target[next]?.focus();
		event.preventDefault();
	}
}

// Tab reaches the first row of a table, and the arrows the others.
const rowAttributes = (index, id, click) => ({ tabindex: index ? -1 : 0, "data-focus": id, click, keydown: onRowKey });

function fillTable(id, headings, body) {
	element(id).replaceChildren(
		html("thead", {}, html("tr", {}, ...headings.map((text) => html("th", {}, text)))), html("tbody", {}, ...body));
}

function drawRest(groups, view, width) {
	const rest = new Tally();
	groups.forEach((group) => rest.add(group));
	return html("tr", { class: "faint" }, ...[cell(`${number(groups.length)} more`), ...figures(rest, view)].slice(0, width));
}

function causeOfGroup(group, key, view) {
	const chain = isChainKey(key) && chainOf(group.row);
	return chain ? causeByName(chain.toRoot.at(-1).cause) : causes[causeOfRow[heaviest(groupByKey(view, "cause", group.rows)).row]];
}

function drawTable(given) {
	const key = state.by, view = isChainKey(key) ? given.chained() : given, groups = sortGroups(groupByKey(view, key), view);
	const shown = groups.slice(0, MOST_ROWS), largest = Math.max(...shown.map((group) => group.size));
	// A wait can have several chains, so a chain has no number of waits.
	const width = isChainKey(key) && !view.before ? 2 : 3;
	const body = shown.map((group, index) => {
		const bar = percent(group.size, largest), name = names[group.key];
		const style = `background:linear-gradient(90deg, var(--bar) ${bar}, transparent 0)`;
		return html("tr", rowAttributes(index, `${key} ${name}`, () => addFilter(key, name)),
			html("td", { title: name, style }, html("div", {}, dot(causeOfGroup(group, key, view)), keepingEnd(name))),
			...figures(group, view).slice(0, width));
	});
	if (groups.length > MOST_ROWS)
		body.push(drawRest(groups.slice(MOST_ROWS), view, width + 1));
	// Names that end alike are shown whole.
	const endsAlike = new Set(shown.map((group) => names[group.key].slice(-KEPT_END))).size < shown.length;
	element("key").value = key;
	element("table").classList.toggle("wraps", isChainKey(key) || endsAlike);
	const headings = view.before ? [`${key}, each second`, "before", "after", "change"] : [key, "total", "share", "waits"];
	fillTable("table", headings.slice(0, width + 1), body);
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
		Math.max(...measures.map((measured) => sum(weightsOfClass(measured, index)) / (measured.ns || 1))));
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

const isOpen = (wait) => wait.openStart || wait.openEnd;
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
		`began ${clock(parts[lastPart], wait.begin)}${isOpen(wait) ? "; the trace has only part of it" : ""}`,
		...(facts.length ? [facts.join(", ")] : []),
		...frames.reverse().map((name) => `  ${name}`),
		...(links.length ? ["its heaviest chain", ...links.map((link) => `  ↳ ${link.text}${placeOf(link)}`)] : []),
		...(waker.length ? ["woken by", ...waker.map((name) => `  ${name}`)] : []),
	].join("\n");
}

function drawWait(wait, index) {
	const toggle = (event) => {
		event.preventDefault();
		update({ wait: state.wait === index ? -1 : index });
	};
	return html("details", { "data-wait": index, ...(index === state.wait ? { open: "" } : {}) },
		html("summary", { click: toggle, "data-focus": `wait ${index}` }, html("b", {}, `${time(wait.ns)}${isOpen(wait) ? "+" : ""}`),
			dot(causes[causeOfRow[wait.row]]), keepingEnd(describeWait(wait))),
		...(index === state.wait ? [html("pre", {}, describeStack(wait))] : []));
}

function overlaps(wait, span) {
	const part = parts[lastPart];
	return span.part === lastPart && wait.begin < timeOfBin(part, span.to) && wait.begin + wait.ns > timeOfBin(part, span.from);
}

// A dormant thread's wait is not listed, unless it is all that the filters ask for.
function isDormantIn(wait, { after: { span }, filters }) {
	const part = parts[lastPart];
	return wait.quiet && !filters.length && !isWhole(span) &&
		(wait.openStart || wait.begin < timeOfBin(part, span.from)) && (wait.openEnd || wait.begin + wait.ns > timeOfBin(part, span.to));
}

// Waits that a program chose come last, and so do further waits of a kind that is listed already.
function drawLongest(view) {
	const alike = new Map(), listed = [];
	for (const [index, wait] of profile.longWaits.entries()) {
		if (!view.shown[wait.row] || !overlaps(wait, view.after.span) || isDormantIn(wait, view))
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

const showWait = (index) => update({ wait: index });
