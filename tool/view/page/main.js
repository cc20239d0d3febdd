// SPDX-License-Identifier: GPL-2.0 OR MIT
// Draws the page from the state, and starts it.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let kept = {};
let keptSearch = null;
// What was scrolled into view last.
let subject = "";

// Adding up is most of the work, and a search or a zoom needs none of it.
function currentView() {
	const choice = { spans: spansInUse(), filters: state.filters, hidden: hiddenCauses() };
	if (kept.key !== JSON.stringify(choice))
		kept = { key: JSON.stringify(choice), view: makeView(choice) };
	return kept.view;
}

function currentSearch() {
	if (keptSearch?.text !== state.search)
		keptSearch = state.search ? makeSearch(state.search) : null;
	return keptSearch;
}

function toggleCause(name, alone) {
	const hidden = new Set(alone ? causes.map((cause) => cause.name) : hiddenCauses());
	if (!hidden.delete(name))
		hidden.add(name);
	update({ hidden: Array.from(hidden) });
}

function drawCauses(view) {
	for (const cause of stackedCauses) {
		const tally = view.ofCause[cause.index], isHidden = view.hidden.includes(cause.name);
		const change = view.before && changeOf(tally, view);
		cause.button.hidden = !view.hasCause[cause.index] && !tally.size;
		cause.button.setAttribute("aria-pressed", !isHidden);
		cause.button.lastChild.textContent =
			`${cause.name} ${!change ? amount(tally.after) : change.clear ? `${signed(change.rise)}/s` : ""}`.trim();
	}
}

function describeShown(view, zoomed) {
	if (view.untraced.length)
		return ["Not traced"];
	if (view.before)
		return [zoomed ? describeChange(zoomed, view.chained()) : describeChange(view.total, view)];
	const all = sum(view.ofCause.map((tally) => tally.after));
	const hidden = view.hidden.filter((name) => view.ofCause[causeByName(name)?.index]?.after);
	return [
		`Showing ${amount((zoomed || view.total).after)} of ${amount(all)}${profile.weight === "total" ? "" : `, by ${profile.weight}`}`,
		...(hidden.length ? [`${amount(all - view.total.after)} hidden (${hidden.join(", ")})`] : []),
	];
}

function drawScope(view, zoomed, search) {
	const status = describeShown(view, zoomed);
	if (profile.filtered && !state.spans.length)
		status.push(`${time(profile.filtered)} filtered out by options`);
	if (profile.lost)
		status.push(`the trace lost ${time(profile.lost)}`);
	if (search && state.tab === "flame") {
		const found = sum(flame.zoomed.members.filter((leaf) => search.nodes[rows.node[leaf.row]]).map((leaf) => leaf.after));
		status.push(`search matches ${amount(found)} (${percent(found, flame.zoomed.after)})`);
	}
	element("status").textContent = `${status.join("; ")}.`;
	element("span").textContent = state.spans.length || lastPart ? spansInUse().map(describeSpan).join(" → ") :
		"Drag on the chart to select a span.";
	element("swap").hidden = state.spans.length < 2;
	element("clear").hidden = !state.spans.length;
	element("filters").replaceChildren(...state.filters.map(([key, value], index) => html("button", {
		title: `Remove the filter ${key}: ${value}`, "data-focus": `filter ${key}`, click: () => removeFilter(index),
	}, `✕ ${key}: `, keepingEnd(value))));
}

function drawNotes(view) {
	const dropped = Object.keys(profile.droppedKeys), thinned = [];
	if (dropped.length)
		thinned.push(`there is no table by ${dropped.join(", ")}`);
	if (view.merged)
		thinned.push(`light stacks with ${amount(view.merged)} are [merged]`);
	if ([...parts, pieces].some((part) => part?.sampled))
		thinned.push("within a span, and in the histogram, light rows are estimates from a sample");
	element("notes").textContent = [
		...(profile.cutShort ? ["The recording is cut short: waits that were still open are missing."] : []),
		...(thinned.length ? [`Thinned to fit: ${thinned.join("; ")}. Each cause's total is exact.`] : []),
	].join(" ");
}

function drawLegend(view) {
	const ofChanges = [
		html("b", { class: "worse" }, "orange: more"), ", ", html("b", { class: "better" }, "blue: less"), ", grey: no clear change"];
	element("legend").replaceChildren(...(view.before && state.tab === "flame" ? ofChanges :
		hasChains ? ["short waits are estimates here"] : []));
}

function drawWaits(view) {
	const search = currentSearch(), showsFlame = state.tab === "flame";
	element("invert").checked = state.invert;
	if (element("search").value !== state.search)
		element("search").value = state.search;
	element("left-heading").textContent = showsFlame ? "Flame graph" : "Chains";
	drawCauses(view);
	drawChart(view, search);
	drawLegend(view);
	const zoomed = showsFlame ? drawFlame(view.chained(), search) : null;
	if (!showsFlame) {
		drawWaitGraph(view.chained());
		drawChains(view.chained(), search);
		element("wait-graph").hidden ||= Boolean(search);
	}
	drawScope(view, zoomed?.parent ? zoomed : null, search);
	drawNotes(view);
	drawTable(view);
	drawHistogram(view);
	drawLongest(view);
}

// Whatever the address is about must be in view, also after a reload. A change of theme must not scroll.
function showSubject() {
	const now = JSON.stringify([state.tab, state.zoom, state.search, state.invert, state.wait, state.request, state.stack]);
	if (now === subject)
		return;
	subject = now;
	if (state.tab === "flame")
		scrollToSubject();
	for (const part of document.querySelectorAll("details[open], [aria-selected=true], .frames"))
		part.scrollIntoView({ block: "nearest" });
}

// Drawing replaces elements. The focus goes to the one that took the place of its own, or else to one nearby.
function keepingFocus(draw) {
	const old = document.activeElement, id = old?.dataset.focus, group = old?.closest("[data-group]");
	const canTake = (other) => other.offsetParent && !other.disabled;
	draw();
	if (!group || (old.isConnected && (old instanceof SVGElement || canTake(old))))
		return;
	const same = Array.from(group.querySelectorAll("[data-focus]")).find((other) => other.dataset.focus === id && canTake(other));
	(same || Array.from(group.querySelectorAll("[data-focus]")).find(canTake) || group).focus({ preventScroll: true });
}

function render() {
	const isDark = state.theme ? state.theme === "dark" : prefersDark.matches;
	document.documentElement.classList.toggle("dark", isDark);
	element("theme").textContent = isDark ? "Light" : "Dark";
	hideTip();
	keepingFocus(() => {
		const view = state.tab === "requests" ? null : currentView();
		for (const tab of element("tabs").children)
			tab.setAttribute("aria-pressed", tab.value === state.tab);
		document.querySelectorAll("[data-tabs]").forEach((part) => (part.hidden = !part.dataset.tabs.includes(state.tab)));
		drawTop(view);
		if (view)
			drawWaits(view);
		else
			drawRequests();
	});
	showSubject();
}

function drawFixedParts() {
	document.title = `offcpu: ${profile.title}`;
	element("title").textContent = profile.title;
	element("tabs").hidden = tabs.length < 2;
	for (const tab of element("tabs").children)
		tab.hidden = !tabs.includes(tab.value);
	element("service").append(...services.map(({ name }, value) => html("option", { value }, name)));
	element("key").append(...usefulKeys.map((key) => html("option", {}, key)));
	for (const cause of stackedCauses) {
		cause.button = html("button", {
			"data-cause": cause.name, title: "Click to hide or show; Shift-click to show it alone",
			click: (event) => toggleCause(cause.name, event.shiftKey),
		}, svg("svg", {}, svg("rect", { width: 14, height: 14, fill: `url(#cause${cause.index})` })), html("span"));
		element("causes").append(cause.button);
	}
}

function toggleHelp() {
	element("help").hidden = !element("help").hidden;
	element("show-help").setAttribute("aria-expanded", !element("help").hidden);
}

function onKey(event) {
	if (event.ctrlKey || event.metaKey)
		return;
	const isTyping = event.target === element("search");
	const action = new Map(isTyping ? [["Escape", leaveSearch]] :
		[["Escape", goBack], ["?", toggleHelp], ["/", () => element("search").focus()]]).get(event.key);
	if (action) {
		event.preventDefault();
		action();
	}
}

function leaveSearch() {
	element("left").focus();
	if (state.search)
		update({ search: "" });
}

function followAddress() {
	state = readAddress();
	render();
}

function listen() {
	const on = (id, type, action) => element(id).addEventListener(type, action);
	on("search", "input", (event) => update({ search: event.target.value }, Boolean(state.search && event.target.value)));
	on("invert", "change", (event) => update({ invert: event.target.checked, zoom: [] }));
	on("key", "change", (event) => update({ by: event.target.value }));
	on("tabs", "click", ({ target }) => target.value && update({ tab: target.value, zoom: [] }));
	on("reset", "click", () => update({ zoom: [] }));
	on("clear", "click", () => update({ spans: [] }));
	on("swap", "click", () => update({ spans: [...state.spans].reverse() }));
	on("theme", "click", () => update({ theme: element("theme").textContent.toLowerCase() }, true));
	on("service", "change", (event) => update({ service: Number(event.target.value), box: null, request: -1 }));
	on("box-slow", "click", () => update({ box: boxOfSlow(services[state.service]), request: -1 }));
	on("clear-box", "click", () => update({ box: null }));
	on("close-request", "click", () => update({ request: -1 }));
	on("show-help", "click", toggleHelp);
	listenToChart();
	listenToFlame();
	listenToHeat();
	prefersDark.addEventListener("change", render);
	addEventListener("keydown", onKey);
	addEventListener("resize", () => {
		stopPicking();
		stopBoxing();
		render();
	});
	addEventListener("popstate", followAddress);
}

drawFixedParts();
listen();
followAddress();
