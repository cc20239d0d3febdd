// SPDX-License-Identifier: GPL-2.0 OR MIT
// Below the heat map: what differs, the list of explained requests, and one request's waterfall.

const MOST_REQUESTS = 100;
const MOST_DIFFERENCES = 12;
// Steps under this part of a request are folded into one row.
const LEAST_STEP_PART = 20;
const STAGE_WORDS = new Map([
	["queued", "Queued: no thread has read it"], ["behind", "Behind other requests"], ["served", "Served"],
	["task", "In a goroutine or task (inferred from the times)"],
	["called", "In a call (inferred from the times)"], ["helped", "With another thread (inferred from the times)"],
	["client", "On its way to or from the client"], ["parked", "Parked: nothing is known to be under way"],
]);

let keptDifference = {};

function currentDifference() {
	const key = JSON.stringify([state.service, state.box]);
	if (keptDifference.key !== key)
		keptDifference = { key, difference: compareRequests(services[state.service], state.box) };
	return keptDifference.difference;
}

function drawDifferences({ inside, rest, causes: found, extra }) {
	const compares = rest.count > 0, namesShares = compares && !doubtAbout({ inside, rest, causes: found });
	const row = (label, each, usual, share) => html("tr", {}, html("td", {}, ...label), cell(time(each)),
		...(compares ? [cell(time(usual)), cell(namesShares && share ? percent(share, extra) : "")] :
			[cell(percent(each * inside.count, inside.ns))]));
	const note = (ns, whole, text) => (ns >= whole / 2 ? [html("div", { class: "faint" }, `${percent(ns, whole)} ${text}`)] : []);
	const body = found.slice(0, MOST_DIFFERENCES).map((cause) => row([
		...drawLinks(cause.chain, `cause${cause.root}`),
		...note(cause.queueing, cause.ns, "of it is queueing, while the thread does this for others."),
		...note(cause.inferred, cause.ns, "of it is inferred from the times."),
	], cause.each, cause.usual, cause.extra));
	const others = found.slice(MOST_DIFFERENCES), total = (member) => sum(others.map((cause) => cause[member]));
	if (others.length)
		body.push(row([`${number(others.length)} more`], total("each"), total("usual"), total("extra")));
	for (const [member, text] of [["parked", STAGE_WORDS.get("parked")], ["unknown", "Unknown: no request of that length was explained"]])
		if (inside.count && inside[member] + rest[member])
			body.push(row([text], inside[member] / inside.count, rest[member] / (rest.count || 1), 0));
	fillTable("differences", compares ? ["for each request", "in the box", "the rest", "of extra"] : ["for each request", "time", "share"], body);
	element("detail-heading").textContent = compares ? "What differs" : "Where the time goes";
	element("detail-note").textContent = `from ${number(inside.explained)} explained of ${counted(inside.count, "request")}`;
}

// Steps that read the same get one row, with a bar for each. The rows are in the order of their first steps.
function groupSteps(request) {
	const groups = new Map();
	let begin = 0;
	for (const { stage, chain, ns } of request.steps) {
		const key = [stage, chain.way, ...chain.shown.map((link) => link.text)].join("\n");
		const group = getOrAdd(groups, key, () => ({ index: groups.size, stage, chain, ns: 0, bars: [] }));
		group.ns += ns;
		group.bars.push([begin, ns]);
		begin += ns;
	}
	return Array.from(groups.values());
}

function drawTrack(bars, request, colour) {
	return html("td", { class: "track" }, ...bars.map(([begin, ns]) => html("i", {
		style: `left:${100 * begin / request.ns}%;width:${100 * ns / request.ns}%;background:${colour}`,
		title: `${time(ns)}, from ${time(begin)}`,
	})));
}

const drawLine = (className, label, ns, track) => html("tr", { class: className }, html("td", {}, label), cell(ns ? time(ns) : ""), track);

// A stage's own row has all of its time. Below it, each link of each chain has a row.
function drawStage(stage, groups, request) {
	const total = (some) => sum(some.map(({ ns }) => ns)), grey = (some) => drawTrack(some.flatMap(({ bars }) => bars), request, "var(--faint)");
	const isShort = ({ ns }) => ns < request.ns / LEAST_STEP_PART;
	const listed = stage === "parked" ? [] : groups, short = listed.filter(isShort);
	const isFolded = short.length > 1 && short.length < listed.length && !state.allSteps;
	const drawGroup = ({ index, chain, ns, bars }) => drawLinks(chain, `step${index}`).map(
		(link, i) => drawLine("", link, i ? 0 : ns, drawTrack(bars, request, causeByName(chain.shown[i].cause).colour)));
	const unfold = html("button", { "data-focus": `more ${stage}`, click: () => update({ allSteps: true }) }, `${number(short.length)} short steps…`);
	return [
		drawLine("stage", STAGE_WORDS.get(stage) ?? stage, total(groups), grey(groups)),
		...listed.filter((group) => !isFolded || !isShort(group)).flatMap(drawGroup),
		...(isFolded ? [drawLine("faint", html("div", { class: "link" }, unfold), total(short), grey(short))] : []),
	];
}

function drawWaterfall(request, service) {
	const groups = groupSteps(request), stages = Array.from(new Set(groups.map(({ stage }) => stage)));
	const body = stages.flatMap((stage) => drawStage(stage, groups.filter((group) => group.stage === stage), request));
	fillTable("waterfall", [
		request.instants ? `as seen at ${counted(request.instants, "instant")}, so the bars are estimates` : "", "time",
		html("div", { class: "axis" }, html("span", {}, "0"), html("span", {}, time(request.ns))),
	], body);
	element("detail-heading").textContent = `One request of ${time(request.ns)}`;
	element("detail-note").textContent = [
		`until ${clock(parts[lastPart], request.end)}`,
		...(service.hidesQueue ? [] : [`queued for ${time(request.queued)}`]),
		...(request.thread.startsWith(NONE) ? [] : [`read by ${request.thread}`]),
		...(request.outcome ? [request.outcome] : []),
	].join(", ");
}

function drawRequestList(service) {
	const listed = service.read().requests.filter((request) => isInBox(state.box, request)).sort((a, b) => b.ns - a.ns);
	const body = listed.slice(0, MOST_REQUESTS).map((request, index) => {
		const root = request.steps.length && request.steps.reduce((a, b) => (b.ns > a.ns ? b : a)).chain.toRoot.at(-1);
		return html("tr", {
			...rowAttributes(index, `request ${request.index}`, () => update({ request: request.index })),
			"aria-selected": request.index === state.request,
		}, html("td", {}, ...(root ? [dot(causeByName(root.cause))] : []), clock(parts[lastPart], request.end)),
		cell(`${time(request.ns)}${request.outcome ? "+" : ""}`), cell(service.hidesQueue ? "?" : time(request.queued)));
	});
	fillTable("request-list", ["ended", "length", "queued"], body);
	element("request-note").textContent = listed.length > body.length ? `${body.length} of ${number(listed.length)}` : "";
}

function describeService({ edges, answered, unanswered, p50, p99, max }) {
	if (!edges)
		return "Its traffic is not request and answer, so it has no percentiles.";
	return [
		counted(answered, "request"), ...(answered ? [`p50 ${time(p50)}`, `p99 ${time(p99)}`, `max ${time(max)}`] : []),
		...(unanswered ? [`${number(unanswered)} more without an answer`] : []),
	].join(", ");
}

function drawRequests() {
	const service = services[state.service];
	element("service").value = state.service;
	element("service-figures").textContent = describeService(service);
	element("requests").hidden = !service.edges;
	if (!service.edges)
		return;
	const request = service.read().requests[state.request];
	drawHeatMap(service);
	drawRequestList(service);
	element("box").textContent = state.box ? describeHeatBox(service, state.box) : "Draw a box round some requests, or click one.";
	element("clear-box").hidden = !state.box;
	element("box-slow").hidden = !boxOfSlow(service);
	element("differences").hidden = Boolean(request);
	element("waterfall").hidden = !request;
	element("close-request").hidden = !request;
	if (request)
		drawWaterfall(request, service);
	else
		drawDifferences(currentDifference());
}
