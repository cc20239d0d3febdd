// SPDX-License-Identifier: GPL-2.0 OR MIT
// Reads what chains.c wrote, makes the keys "root" and "chain" of it, and lists the chains.
//
// links       What a thread did: its text, cause, place and stack; its node in the wait-for graph,
//             `thread`, unless it is unknown; and the node that it waits for if it is a root, `resource`.
// chains      For each, the index of its root and then its links. Kernel threads may follow the root.
// instants    For each chain, at how many instants it was seen.
// knots       The nodes that are in a knot, over the whole time.
// rows.chain  Each row's chain, or 0. Only the rows of pieces and of long waits have one.

const MOST_CHAINS = 30;
const WAITS_FOR = "[waits for]";

const hasChains = Boolean(profile.chains);
const placeOf = (link) => (link.place ? `, in ${link.place}` : "");
const joinLinks = (links) => links.map((link) => link.text).join(" → ");
const describeLinks = (links) => links.map((link) => link.text + placeOf(link)).join(" → ");
const chains = (profile.chains || []).map((numbers) => numbers && readChain(numbers));
const chainOf = (row) => (hasChains ? chains[rows.chain[row]] : null);
const isChainKey = (key) => key === "root" || key === "chain";
const waitsForFrame = 2 * names.indexOf(WAITS_FOR);
const describeChain = ({ toRoot }) => describeLinks(toRoot);

// As in the report, a kernel thread at the end is shown only if it runs or lacks a CPU.
function readChain([root, ...numbers]) {
	const links = numbers.map((index) => profile.links[index]), toRoot = links.slice(0, root + 1);
	const last = links.at(-1), isBusy = !last.resource || last.resource.startsWith("[CPU");
	const indexes = [...toRoot.keys(), ...(links.length > toRoot.length && isBusy ? [links.length - 1] : [])];
	// An unknown root is told apart by the last link that is known.
	const ofRoot = toRoot.slice(toRoot.at(-1).thread ? -1 : -2);
	return {
		links, toRoot, indexes, ofRoot, shown: indexes.map((index) => links[index]), rootName: joinLinks(ofRoot),
		way: toRoot.map((link) => `${link.cause} ${link.place}`).join("\n"),
	};
}

function addChainKeys() {
	const numbers = new Map(names.map((name, index) => [name, index]));
	const numberOf = (name) => getOrAdd(numbers, name, () => names.push(name) - 1);
	const choices = { root: (chain) => chain.rootName, chain: (chain) => joinLinks(chain.shown) };
	for (const [key, choose] of Object.entries(choices)) {
		const values = chains.map((chain) => chain && numberOf(choose(chain)));
		keys.set(key, rows.chain.map((chain, row) =>
			(chain ? values[chain] : numberOf(valueIn("place", row) === MERGED ? MERGED : NONE))));
	}
}

// A frame after "[waits for]" is of a later link, which has a cause of its own.
function laterCause(leaf, position) {
	const links = chainOf(leaf.row)?.links;
	if (!links)
		return null;
	const index = leaf.frames.filter((frame, i) => i <= position && frame === waitsForFrame).length;
	return index ? causeByName(links[Math.min(index, links.length - 1)].cause) : null;
}

const groupByChain = (view, some) => groupRows(view, (row) => rows.chain[row], some);
// Of like chains, the one whose places are shown.
const heaviestChain = (view, group) => chains[heaviest(groupByChain(view, group.rows)).key];

const weightOfChain = once(() => {
	const weights = new Float64Array(chains.length);
	rows.chain.forEach((chain, row) => (weights[chain] += rows.weight[row]));
	return weights;
});

// About how many instants a group of pieces rests on.
const instantsOf = (view, group) =>
	sum(groupByChain(view, group.rows).map(({ key, after }) => profile.instants[key] * after / weightOfChain()[key]));

// The attributes of a button that opens a link's stack. `id` names it in the address.
function stackToggle(id, link) {
	return link.stack ? {
		"aria-expanded": state.stack === id, "data-focus": id, title: "Show its stack",
		click: () => update({ stack: state.stack === id ? "" : id }),
	} : { disabled: "" };
}

// The program's frames stand beside the kernel's, each with the innermost first.
function drawStack(id, link) {
	if (state.stack !== id || !link.stack)
		return [];
	const frames = pathOf(link.stack).slice(1).reverse();
	const side = (inKernel) => frames.filter((frame) => frame % 2 === inKernel).map((frame) => names[frame >> 1]).join("\n");
	return [html("div", { class: "frames" }, html("pre", {}, side(0)), html("pre", { class: "faint" }, side(1)))];
}

// One line for each link. With an `id`, a click on a line opens its stack.
function drawLinks(chain, id) {
	return chain.shown.map((link, i) => {
		const words = [dot(causeByName(link.cause)), html("span", {}, link.text), html("span", { class: "faint" }, placeOf(link))];
		const line = id ? html("button", stackToggle(`${id}.${i}`, link), ...words) : html("span", {}, ...words);
		return html("div", { class: i === chain.toRoot.length - 1 ? "link root" : "link", style: `padding-left:${Math.min(i, 8) * 12}px` },
			i ? "↳ " : "", line, ...(id ? drawStack(`${id}.${i}`, link) : []));
	});
}

function drawChain(group, view, index) {
	const chain = heaviestChain(view, group), name = names[group.key];
	return html("tr", rowAttributes(index, `chain ${name}`, () => addFilter("chain", name)),
		html("td", {}, ...(chain ? drawLinks(chain) : [name])), ...figures(group, view).slice(0, view.before ? 3 : 2));
}

// A sleep that a program chose, and that leads nowhere, comes last.
function isPlanned(group) {
	const links = chainOf(group.row)?.toRoot;
	return Boolean(links && causeByName(links[0].cause).planned && (links.length === 1 || !links.at(-1).thread));
}

// A search keeps the chains that have a match in their words or their frames.
function drawChains(view, search) {
	const isFound = (row) => search.nodes[rows.node[row]] || search.names[keys.get("chain")[row]] ||
		chainOf(row)?.shown.some((link) => link.place && search.test(link.place));
	const groups = sortGroups(groupByKey(view, "chain", search ? view.rows.filter(isFound) : view.rows), view).filter(
		(group) => names[group.key] !== NONE);
	const shown = (view.before ? groups : groups.sort((a, b) => isPlanned(a) - isPlanned(b))).slice(0, MOST_CHAINS);
	const headings = view.before ? ["chain, each second", "before", "after", "change"] : ["chain, down to its root cause", "total", "share"];
	const body = shown.map((group, index) => drawChain(group, view, index));
	if (groups.length > shown.length)
		body.push(drawRest(groups.slice(shown.length), view, headings.length));
	if (!groups.length)
		body.push(html("tr", { class: "faint" },
			cell(search ? "No chain matches the search." : "No chain starts here. Idle waits and dormant threads have none.")));
	fillTable("chains", headings, body);
}

if (hasChains)
	addChainKeys();
