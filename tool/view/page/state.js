// SPDX-License-Identifier: GPL-2.0 OR MIT
// What the user has chosen. It lives in the address, after the "#", and may have been typed there.

// In the order in which a click on a row goes on to the next key.
const FIRST_KEYS = ["program", "root", "object", "place", "thread", "cause"];

const hasValues = (key) => keys.get(key).some((name) => names[name] !== NONE);
const usefulKeys = Array.from(new Set([...FIRST_KEYS, ...keys.keys()])).filter(
	(key) => keys.has(key) && (key === "cause" || hasValues(key)));

// A `hidden` of null leaves the choice to hiddenCauses().
const NO_SELECTION = { spans: [], filters: [], hidden: null, box: null };
const WAITS_TAB = hasChains ? "chains" : "flame";
const tabs = [...(services.length ? ["requests"] : []), ...(hasChains ? ["chains"] : []), "flame"];
const hasPrograms = new Set(keys.get("program")).size > 1;
const firstService = profile.findings[0]?.service;

const defaults = {
	...NO_SELECTION, zoom: [], search: "", invert: false, allSteps: false, theme: "", wait: -1, finding: -1, request: -1, stack: "",
	by: profile.by || usefulKeys.find((key) => key !== "program" || (hasPrograms && !hasChains)),
	tab: firstService === undefined ? WAITS_TAB : "requests", service: firstService ?? 0,
};
let state = defaults;

// As in the report, idle time takes no part in a comparison unless it is asked for.
function hiddenCauses() {
	const compares = spansInUse().length > 1, hidesIdle = profile.hideIdle || (compares && !profile.wantsIdle);
	const quiet = ["idle", "dormant"].filter((name) => name === "dormant" || hidesIdle);
	const hasOthers = ownCauses.some((cause) => cause.weight && !quiet.includes(cause.name));
	return state.hidden ?? (hasOthers || compares ? quiet : []);
}

// In seconds from the start, as in "12.5-20"; "b" before that means the baseline.
function writeSpan({ part, from, to }) {
	const seconds = (bin) => bin * parts[part].bin / SECOND;
	return `${part < lastPart ? "b" : ""}${seconds(from)}-${seconds(to)}`;
}

function readSpan(text) {
	const [, baseline, begin, end] = /^(b?)(\d+\.?\d*)-(\d+\.?\d*)$/.exec(text) || [];
	const part = baseline ? 0 : lastPart;
	const [from, to] = [begin, end].map(
		(seconds) => Math.min(Math.round(seconds * SECOND / parts[part].bin), parts[part].bins));
	return from < to ? [{ part, from, to }] : [];
}

// As in "2-5,8-12": its slots, and then its rows.
function readBox(text, service) {
	const [from, to, low, high] = (/^(\d+)-(\d+),(\d+)-(\d+)$/.exec(text) || []).slice(1).map(Number);
	const fits = service?.edges && from < to && to <= service.read().slots && low < high && high <= service.read().rows;
	return fits ? { from, to, low, high } : null;
}

function readAddress() {
	const given = new URLSearchParams(location.hash.slice(1));
	const filters = given.getAll("only").map((text) => [text.split(":")[0], text.slice(text.indexOf(":") + 1)]);
	const index = (name) => (/^\d+$/.test(given.get(name)) ? Number(given.get(name)) : defaults[name]);
	const service = services[index("service")] ? index("service") : defaults.service;
	return {
		spans: given.getAll("span").flatMap(readSpan).slice(0, 2),
		filters: filters.filter(([key]) => keys.has(key)),
		hidden: given.has("hide") ? given.get("hide").split(",").filter(Boolean) : null,
		box: readBox(given.get("box"), services[service]),
		zoom: given.getAll("zoom"),
		search: given.get("search") || "",
		by: usefulKeys.includes(given.get("by")) ? given.get("by") : defaults.by,
		tab: tabs.includes(given.get("tab")) ? given.get("tab") : defaults.tab,
		invert: given.has("invert"),
		allSteps: given.has("allSteps"),
		theme: given.get("theme") || "",
		stack: given.get("stack") || "",
		service, wait: index("wait"), finding: index("finding"), request: index("request"),
	};
}

function writeAddress() {
	const { box } = state, pairs = [
		...state.spans.map((span) => ["span", writeSpan(span)]),
		...state.filters.map((filter) => ["only", filter.join(":")]),
		...state.zoom.map((name) => ["zoom", name]),
		...(state.hidden ? [["hide", String(state.hidden)]] : []),
		...(box ? [["box", `${box.from}-${box.to},${box.low}-${box.high}`]] : []),
	];
	for (const name of ["by", "search", "tab", "invert", "theme", "wait", "finding", "service", "request", "allSteps", "stack"])
		if (state[name] !== defaults[name])
			pairs.push([name, String(state[name])]);
	return `#${new URLSearchParams(pairs)}`;
}

// Each change is one step for the browser's Back. A small one, such as a further letter, joins the step before it.
function update(changes, isSmall = false) {
	const selects = Object.keys(NO_SELECTION).some((name) => name in changes);
	const moves = selects || "request" in changes || "tab" in changes;
	state = { ...state, ...(selects && { finding: -1, wait: -1 }), ...(moves && { stack: "", allSteps: false }), ...changes };
	history[isSmall ? "replaceState" : "pushState"](null, "", writeAddress());
	render();
}

// The spans that are added up: one, or else the one before and the one after.
function spansInUse() {
	if (state.spans.length === 2 || !lastPart)
		return state.spans.length ? state.spans : [wholeSpan(0)];
	return parts.map((_, part) => state.spans.find((span) => span.part === part) || wholeSpan(part));
}

// A second span makes a comparison, with the earlier one as "before". A third starts again.
function addSpan(span) {
	const spans = state.spans.length === 1 ? [...state.spans, span] : [span];
	update({ spans: spans.sort((a, b) => a.part - b.part || a.from - b.from) });
}

// The key that the table goes on to under these filters.
function keyAfter(filters) {
	const isUsed = (next) => filters.some(([used]) => used === next || (used === "chain" && next === "root"));
	return filters.length ? usefulKeys.slice(1).find((next) => !isUsed(next)) || "cause" : defaults.by;
}

function addFilter(key, value) {
	const filters = [...state.filters.filter(([other]) => other !== key), [key, value]];
	update({ filters, by: keyAfter(filters), zoom: [] });
}

function removeFilter(index) {
	const filters = state.filters.filter((_, i) => i !== index);
	update({ filters, by: keyAfter(filters) });
}

// Escape takes back the first of these that is set, and nothing else.
function goBack() {
	const isSet = (name) => JSON.stringify(state[name]) !== JSON.stringify(defaults[name]);
	const clear = (name) => isSet(name) && (() => update({ [name]: defaults[name] }));
	const ofFinding = chosenFinding() && (() => update({ ...NO_SELECTION, by: defaults.by }));
	const ofWaits = [
		clear("search"), clear("wait"), clear("zoom"), ofFinding,
		state.by !== keyAfter(state.filters) && (() => update({ by: keyAfter(state.filters) })),
		state.filters.length && (() => removeFilter(state.filters.length - 1)), clear("spans"), clear("hidden"),
	];
	const steps = state.tab === "requests" ? [clear("allSteps"), clear("request"), ofFinding, clear("box")] : ofWaits;
	[clear("stack"), ...steps].find(Boolean)?.();
}
