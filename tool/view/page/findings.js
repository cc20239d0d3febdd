// SPDX-License-Identifier: GPL-2.0 OR MIT
// The top of the page. It has the findings that findings.c wrote, or else a sentence about what is selected.
//
// findings  Each has a kind and a text. Its victim is a `service`, or a `program` and perhaps a `cause`.
//   members   The links of its `chain`, or of its cycle, each with its PID and TID.
//   since     When the cycle closed.
// summary   The report's first paragraph. With a baseline, its lines about the two sides.

const MOST_FINDINGS = 5;
const MOST_CHANGES = 3;
// As in the findings, a root cause is named if it explains this part of a wait.
const LEAST_ROOT_PART = 10;

const { findings } = profile;
const isStuck = (finding) => finding.kind === "deadlock" || finding.kind === "hang";

// From the first to the last bin in which some rows have weight. That is no span if it is all of the time.
function spansOfRows(part, wanted) {
	const { cells } = part, span = { part: lastPart, from: Infinity, to: 0 };
	for (let i = 0; i < cells.count; i++) {
		if (wanted[cells.row[i]]) {
			span.from = Math.min(span.from, cells.first[i]);
			span.to = Math.max(span.to, cells.end[i]);
		}
	}
	return span.to && !isWhole(span) ? [span] : [];
}

// The victim's waits, and of those the ones with the finding's root cause, if the page has any.
function selectWaits({ program, cause, chain, since }) {
	if (!program)
		return {};
	const victim = [["program", program], ...(cause ? [["cause", cause]] : [])];
	const rooted = chain ? [...victim, ["root", chains[chain].rootName]] : null;
	const hasRoot = rooted && rowsWith(rooted).includes(1, pieces.firstRow), filters = hasRoot ? rooted : victim;
	const closed = { ...wholeSpan(lastPart), from: Math.min(Math.floor(since / parts[lastPart].bin), parts[lastPart].bins - 1) };
	const spans = since === undefined ? spansOfRows(hasRoot ? pieces : parts[lastPart], rowsWith(filters)) : [closed];
	// An unclear sleep is idle by its cause, and must show all the same.
	const hidden = (cause ?? chains[chain]?.links[0].cause) === "idle" ? [] : null;
	return { filters, spans: lastPart ? [] : spans.filter((span) => !isWhole(span)), hidden, by: keyAfter(filters) };
}

const selectionOf = (finding) => (finding.selection ??= {
	...NO_SELECTION, ...selectWaits(finding), service: finding.service ?? defaults.service,
	box: finding.kind === "tail" ? boxOfSlow(services[finding.service]) : null,
});

function chooseFinding(index) {
	const finding = findings[index], tab = finding.service === undefined ? WAITS_TAB : "requests";
	update({ ...selectionOf(finding), finding: index, tab, zoom: [], search: "", wait: -1, request: -1 });
}

// A finding stays at the top only while the selection is its own.
function chosenFinding() {
	const finding = findings[state.finding], isSame = (name) => JSON.stringify(state[name]) === JSON.stringify(selectionOf(finding)[name]);
	return finding && [...Object.keys(NO_SELECTION), "service"].every(isSame) ? finding : null;
}

function describeRoot(view, row, whole, object) {
	const isOfWait = (other) => ["program", "cause", ...(object === NONE ? [] : ["object"])].every(
		(key) => keys.get(key)[other] === keys.get(key)[row]);
	const chained = view.chained(), roots = groupByKey(chained, "root", chained.rows.filter((other) => chainOf(other) && isOfWait(other)));
	if (!roots.length)
		return "";
	const root = heaviest(roots), chain = heaviestChain(chained, root);
	if (chain.toRoot.length < 2 || root.after < whole / LEAST_ROOT_PART || instantsOf(chained, root) < LEAST_INSTANTS)
		return "";
	return ` For ${percent(root.after, Math.max(whole, root.after))} of that, in the end, ${describeLinks(chain.ofRoot)}.`;
}

function describeHeaviest(view) {
	const causeOf = (group) => causes[causeOfRow[group.row]];
	const groups = groupByProgramAndCause(view).sort((a, b) => rank(causeOf(a)) - rank(causeOf(b)) || b.size - a.size);
	if (!groups.length)
		return "No wait is shown in this selection.";
	const [group] = groups, cause = causeOf(group), most = heaviest(groupByKey(view, "object", group.rows));
	const isOneObject = ![MERGED, OTHER_OBJECTS].includes(names[most.key]);
	const [subject, object] = isOneObject && most.after >= group.after / 2 ? [most, names[most.key]] : [group, NONE];
	const place = heaviest(groupByKey(view, "place", subject.rows)), share = place.after / subject.after;
	const kind = groups.some((other) => other.size > group.size) ? ["unplanned ", "non-idle "][rank(cause)] : "";
	return `The heaviest ${kind}wait in this selection: ${valueIn("program", group.row)} ${cause.name === "on-cpu" ? "ran" : "waited"} ` +
		`${byCount ? `${amount(subject.after)} times` : amount(subject.after)} ${describeReason(cause, object)}, ` +
		`${share >= 0.9 ? "in" : share > 0.5 ? "mostly in" : "in part in"} ${names[place.key]}.` +
		`${hasChains ? describeRoot(view, subject.row, subject.after, object) : ""}`;
}

function drawComparison(view) {
	const listed = listChanges(view), verdict = ({ change }) => (change.rise > 0 ? "Worse" : "Better");
	if (!listed.length)
		return [html("b", {}, "Nothing changed by more than noise.")];
	const lines = listed.slice(0, MOST_CHANGES).map((one, index) => {
		const filters = [["program", valueIn("program", one.row)], ["cause", valueIn("cause", one.row)],
			...(one.object && one.object !== NONE ? [["object", one.object]] : [])];
		const text = `${index || one.change.rise > 0 ? "" : "Nothing got worse. "}${verdict(one)}: ${describeListed(one, view)}`;
		return html("button", {
			class: index ? "line" : "line lead", title: text, "data-focus": `change ${index}`,
			click: () => update({ filters, by: keyAfter(filters), zoom: [] }),
		}, text);
	});
	const more = listed.length - lines.length;
	return more ? [...lines, html("div", { class: "faint" }, `${counted(more, "more change")}: see the table by program or cause.`)] : lines;
}

// The sentences about a selection, or nothing if there is none.
function drawSelected(view) {
	const sentence = (text) => [html("b", {}, text)];
	if (state.tab === "requests")
		return state.box ? sentence(describeDifference(currentDifference())) : null;
	if (view.untraced.length)
		return sentence(`${view.untraced.map(describeSpan).join(" and ")} was not traced` +
			`${spansInUse().length > 1 ? ", so nothing can be compared" : ""}.`);
	if (view.before)
		return drawComparison(view);
	return state.spans.length || state.filters.length || state.hidden ? sentence(describeHeaviest(view)) : null;
}

function drawFinding(finding, index, className) {
	return html("button", {
		class: `${className} ${isStuck(finding) ? "stuck" : ""}`, title: finding.text, "data-focus": `finding ${index}`,
		"data-finding": index, click: () => chooseFinding(index),
	}, `${index + 1}. ${className === "chip" ? [finding.kind, finding.program].filter(Boolean).join(": ") : finding.text}`);
}

// Each link is a box that opens its stack. An arrow below them closes a cycle.
function drawMembers(finding) {
	const members = finding.members.map(({ link, pid, tid }) => ({ ...profile.links[link], pid, tid }));
	const shown = finding.isCycle ? members : chains[finding.chain].indexes.map((index) => members[index]);
	const boxes = shown.map((link, index) => html(
		"button", { class: "member", ...stackToggle(`member${index}`, link) },
		html("b", {}, dot(causeByName(link.cause)), link.text),
		html("small", {}, [link.tid && `thread ${link.tid} of ${link.pid}`, link.place && `in ${link.place}`].filter(Boolean).join(", "))));
	const arrow = () => html("span", { class: "arrow" }, "held up by", html("br"), "→");
	return [
		html("div", { class: "members" }, html("div", { class: finding.isCycle ? "cycle" : "" },
			...boxes.flatMap((box, index) => (index ? [arrow(), box] : [box])))),
		...shown.flatMap((link, index) => drawStack(`member${index}`, link)),
	];
}

// What the report adds to its findings, or to a comparison with a baseline.
function describeDoubts(listsAll) {
	const last = findings.findLast(({ text }) => profile.summary.includes(text));
	if (lastPart)
		return profile.summary.split("\n").map((line) => line.trim().replace(/\.?$/, ".")).join(" ");
	return listsAll && last ? profile.summary.split(last.text)[1].split("\n")[0] : "";
}

function drawTop(view) {
	const chosen = chosenFinding(), selected = chosen ? null : drawSelected(view);
	const lead = selected ? null : chosen || findings[0];
	const listsAll = lead && !chosen, showsMembers = lead?.members && (chosen ? lead.service === undefined || isStuck(lead) : isStuck(lead));
	const top = selected || (lead ? [drawFinding(lead, findings.indexOf(lead), "line lead")] : [html("b", {}, profile.summary)]);
	const others = findings.flatMap((finding, index) =>
		(finding === lead ? [] : [drawFinding(finding, index, listsAll && index < MOST_FINDINGS ? "line" : "chip")]));
	const chips = others.filter((button) => button.classList.contains("chip"));
	element("finding").replaceChildren(...top);
	element("doubts").textContent = describeDoubts(listsAll);
	element("members").replaceChildren(...(showsMembers ? drawMembers(lead) : []));
	element("other-findings").replaceChildren(...others.filter((button) => !chips.includes(button)), ...(chips.length ? [
		html("div", { class: "chips" }, lead ? "Other findings:" : "Findings of the whole time:", ...chips)] : []));
}
