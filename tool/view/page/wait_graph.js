// SPDX-License-Identifier: GPL-2.0 OR MIT
// Who waits for whom in the selected waits, as boxes and arrows from left to right.

// The first two are those of wait_graph.c.
const GRAPH = { edges: 32, leastPart: 20, node: 170, leastNode: 76, height: 46, row: 60, between: 60, arc: 26, margin: 6 };
const LABEL = { width: 54, height: 14, character: 7.8 };

// Each edge has the rows whose chains pass along it.
function findEdges(view) {
	const nodes = new Map(), edges = new Map(), all = new Tally();
	const nodeOf = (name, isThread) => getOrAdd(nodes, `${isThread} ${name}`,
		() => ({ id: nodes.size, name, isThread, running: new Tally(), next: [] }));
	for (const group of groupByChain(view).filter(({ key }) => key)) {
		const links = chains[group.key].toRoot, root = links.at(-1);
		const path = links.map((link) => nodeOf(link.thread ?? "[unknown]", Boolean(link.thread)));
		if (root.resource)
			path.push(nodeOf(root.resource, false));
		else if (root.thread)
			path.at(-1).running.add(group);
		// The middle of a long chain is unknown too, and no edge leads out of that.
		path.slice(1).forEach((to, i) => path[i].isThread &&
			getOrAdd(edges, `${path[i].id} ${to.id}`, () => Object.assign(new Tally(), { from: path[i], to })).add(group));
		all.add(group);
	}
	const heavy = Array.from(edges.values()).filter((edge) => edge.size > all.size / GRAPH.leastPart);
	return { all, edges: heavy.sort((a, b) => b.size - a.size).slice(0, GRAPH.edges) };
}

function reaches(from, to, seen = new Set()) {
	return from === to || (!seen.has(from) && seen.add(from) && from.next.some((next) => reaches(next, to, seen)));
}

// A node stands to the right of those that wait for it. In a cycle, the lightest edge leads back.
function placeNodes(edges) {
	const nodes = Array.from(new Set(edges.flatMap((edge) => [edge.from, edge.to]))), heights = [];
	for (const { from, to } of edges)
		if (!reaches(to, from))
			from.next.push(to);
	nodes.forEach((node) => (node.column = 0));
	for (let round = 0; round < nodes.length; round++)
		for (const node of nodes)
			node.next.forEach((next) => (next.column = Math.max(next.column, node.column + 1)));
	// An edge that skips columns keeps its row free in them, so that no box hides it.
	const take = (column, least) => (heights[column] = Math.max(heights[column] || 0, least) + 1) - 1;
	for (const edge of edges) {
		edge.from.row ??= take(edge.from.column, 0);
		edge.lanes = [];
		for (let column = edge.from.column + 1; column < edge.to.column; column++)
			edge.lanes.push({ column, row: take(column, 0) });
		edge.to.row ??= take(edge.to.column, 0);
	}
	return { nodes, columnCount: heights.length, rowCount: Math.max(...heights) };
}

// Returns its path, and where its label goes.
function routeEdge({ from, to, lanes }, { x, y, width }) {
	if (to.column <= from.column) {
		const [start, end] = [x(from) + width * 0.6, x(to) + width * 0.4], top = (node) => y(node) - GRAPH.height / 2;
		const peak = Math.min(top(from), top(to)) - GRAPH.arc * 0.8;
		return [`M${start} ${top(from)}C${start} ${peak} ${end} ${peak} ${end} ${top(to) - 6}`, (start + end) / 2, peak + 2];
	}
	const stops = [from, ...lanes, to];
	const curves = stops.slice(1).map((stop, i) => {
		const middle = x(stop) - GRAPH.between / 2;
		return `H${x(stops[i]) + width}C${middle} ${y(stops[i])} ${middle} ${y(stop)} ${x(stop) - 8} ${y(stop)}`;
	});
	// Several edges can leave a node or reach one, so a label stands halfway.
	const labelY = (y(from) + y(stops[1])) / 2 + (y(stops[1]) === y(from) ? -8 : 4);
	return [`M${x(from) + width} ${y(from)}${curves.join("")}`, x(stops[1]) - GRAPH.between / 2 - 1, labelY];
}

function describeFlow(tally, view) {
	if (!view.before)
		return amount(tally.after);
	const { now, rise, clear } = changeOf(tally, view);
	return `${clear ? signed(rise) : eachSecond(now)}/s`;
}

// A label moves down until it is clear of the labels and the boxes that are there already.
function placeLabel(x, wanted, taken) {
	const hits = (y) => taken.some((other) =>
		Math.abs(other.x - x) < (other.width + LABEL.width) / 2 && Math.abs(other.y - y) < (other.height + LABEL.height) / 2);
	let y = wanted - LABEL.height / 3;
	while (hits(y))
		y += 2;
	taken.push({ ...LABEL, x, y });
	return y + LABEL.height / 3;
}

function drawEdge(edge, view, grid, most) {
	const [d, x, wanted] = routeEdge(edge, grid), y = placeLabel(x, wanted, grid.taken), text = describeFlow(edge, view);
	return svg("g", { class: "edge" }, svg("title", {}, `${edge.from.name} waits for ${edge.to.name}: ${text}`),
		svg("path", { d, "stroke-width": 1 + 5 * edge.size / most, "marker-end": "url(#arrow)" }),
		svg("text", { x, y, "text-anchor": "middle" }, text));
}

function drawNode(node, view, { x, y, width }, showsKnots) {
	const isKnot = showsKnots && profile.knots.some(({ name, isThread }) => name === node.name && isThread === node.isThread);
	const notes = [...(node.running.size ? [`runs ${describeFlow(node.running, view)}`] : []), ...(isKnot ? ["knot"] : [])];
	// A name may take two lines. One that needs more keeps its end.
	const room = 2 * Math.floor((width - 8) / LABEL.character), name = node.name.length > room ? `…${node.name.slice(1 - room)}` : node.name;
	return html("div", {
		class: `node${node.isThread ? "" : " resource"}${isKnot ? " knot" : ""}`, title: [node.name, ...notes].join(", "),
		style: `left:${x(node)}px;top:${y(node) - GRAPH.height / 2}px;width:${width}px;height:${GRAPH.height}px`,
	}, html("b", {}, ...name.split(/(?<=\/)/).flatMap((word) => [word, html("wbr")])), html("small", {}, notes.join(", ")));
}

function drawWaitGraph(view) {
	const picture = element("wait-graph"), { all, edges } = findEdges(view);
	picture.hidden = !edges.length;
	if (!edges.length)
		return;
	const { nodes, columnCount, rowCount: rowsUsed } = placeNodes(edges);
	const room = (picture.clientWidth - 2 * GRAPH.margin + GRAPH.between) / columnCount - GRAPH.between;
	const width = clamp(room, GRAPH.leastNode, GRAPH.node);
	const top = GRAPH.margin + (edges.some(({ from, to }) => to.column <= from.column) ? GRAPH.arc : 0);
	const grid = {
		width, x: (node) => GRAPH.margin + node.column * (width + GRAPH.between),
		y: (node) => top + GRAPH.height / 2 + node.row * GRAPH.row,
	};
	grid.taken = nodes.map((node) => ({ x: grid.x(node) + width / 2, y: grid.y(node), width, height: GRAPH.height }));
	const drawn = edges.map((edge) => drawEdge(edge, view, grid, edges[0].size));
	const height = Math.max(top + (rowsUsed - 1) * GRAPH.row + GRAPH.height, ...grid.taken.map((box) => box.y + box.height / 2));
	// Knots were found in all of the waiting, and may be none in a part of it.
	const showsKnots = !view.before && all.after === sum(rows.weight.filter((_, row) => rows.chain[row]));
	const arrow = svg("marker", {
		id: "arrow", markerWidth: 12, markerHeight: 12, refX: 4, refY: 6, orient: "auto", markerUnits: "userSpaceOnUse",
	}, svg("path", { d: "M0 0L12 6L0 12z" }));
	picture.replaceChildren(
		svg("svg", { width: grid.x({ column: columnCount }) - GRAPH.between, height: height + GRAPH.margin }, arrow, ...drawn),
		...nodes.map((node) => drawNode(node, view, grid, showsKnots)));
}
