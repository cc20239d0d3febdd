// SPDX-License-Identifier: GPL-2.0 OR MIT
// The flame graph. A box finds its children only once it is wide enough to see, so the cost follows
// the screen and not the profile.

const ROW_PX = 18;
const LEAST_PX = 2;
const LEAST_LABEL_PX = 24;
const CHARACTER_PX = 7.3;
const NO_CHANGE = "#dde1e6";

let flame = { drawn: [] };

function makeBox(parent, frame) {
	const box = new Tally();
	box.parent = parent;
	box.frame = frame;
	box.depth = parent ? parent.depth + 1 : 0;
	return box;
}

function childrenOf(box) {
	if (box.children)
		return box.children;
	const children = new Map();
	for (const leaf of box.members) {
		const frame = leaf.frames[state.invert ? leaf.frames.length - 1 - box.depth : box.depth];
		if (frame === undefined)
			continue;
		if (!children.has(frame))
			children.set(frame, makeBox(box, frame));
		children.get(frame).add(leaf);
	}
	box.children = Array.from(children.values()).sort((a, b) => b.size - a.size);
	return box.children;
}

function causesOf(box) {
	const weights = new Float64Array(causes.length);
	for (const leaf of box.members) {
		const later = box.parent && laterCause(leaf, state.invert ? leaf.frames.length - box.depth : box.depth - 1);
		for (const row of leaf.rows)
			weights[later ? later.index : causeOfRow[row]] += weightOfRow(flame.view, row);
	}
	return rankCauses(weights);
}

const nameOf = (box) => (box.parent ? names[box.frame >> 1] : "all");
const pathTo = (box) => (box.parent ? [...pathTo(box.parent), nameOf(box)] : []);

// Orange is more waiting and blue is less. The stronger the colour, the larger the part that changed.
function colourOf(box, view) {
	if (!view.before)
		return causesOf(box)[0][0].colour;
	const { was, now, rise, clear } = changeOf(box, view);
	const lightness = 86 - 24 * Math.abs(rise) / Math.max(was, now);
	return clear ? `hsl(${rise > 0 ? "25 95%" : "210 85%"} ${lightness}%)` : NO_CHANGE;
}

function describeBox(box) {
	const { view, root } = flame, ranked = causesOf(box), total = sum(ranked.map(([, weight]) => weight));
	const count = box.ownCount >= 0.5 && !byCount ? `, ${waits(box.ownCount)}` : "";
	return [
		nameOf(box),
		view.before ? describeChange(box, view) : `${amount(box.after)}, ${percent(box.after, root.after)}${count}`,
		ranked.map(([cause, weight]) => `${cause.name} ${percent(weight, total)}`).join(", "),
	].join("\n");
}

// The text is taken as it stands if a name has it, if it is one of our names in brackets, or if it is no regular expression.
function makeTest(text) {
	const lower = text.toLowerCase(), hasText = (name) => name.toLowerCase().includes(lower);
	if (/^\[[^\]]*\]?$/.test(text) || names.some(hasText)) {
		// An unknown link's frame has its reason inside the brackets.
		return lower === "[unknown]" ? (name) => hasText(name) || name.startsWith("[unknown: ") : hasText;
	}
	try {
		const pattern = new RegExp(text, "i");
		return (name) => pattern.test(name);
	} catch {
		return hasText;
	}
}

// For each name, whether the search finds it. For each node, whether it or one above it has such a name.
function makeSearch(text) {
	const test = makeTest(text), found = names.map(test), { nodes } = profile, below = new Uint8Array(nodes.length / 2);
	for (let node = 1; node < below.length; node++)
		below[node] = below[node - nodes[2 * node]] || found[nodes[2 * node + 1] >> 1];
	return { text, test, names: found, nodes: below };
}

// A path keeps its end, where it differs from the others.
function labelOf(box, width) {
	const name = nameOf(box), room = Math.floor(width / CHARACTER_PX) - 2;
	return name.startsWith("/") && name.length > room + 1 ? `…${name.slice(-room)}` : name;
}

function drawBox(box, left, width, found) {
	const div = document.createElement("div");
	const marks = [
		box.parent && box.frame & 1 && "kernel", hasChains && box.frame === waitsForFrame && "joint",
		box.depth < flame.zoomed.depth && "above", found && found[box.frame >> 1] && "match",
	];
	box.colour ||= colourOf(box, flame.view);
	div.className = ["frame", ...marks.filter(Boolean)].join(" ");
	div.style.cssText = `left:${left}px;width:${width}px;top:${box.depth * ROW_PX}px;background-color:${box.colour}`;
	if (width >= LEAST_LABEL_PX)
		div.textContent = labelOf(box, width);
	div.box = box;
	flame.drawn.push(box);
	Object.assign(box, { div, left });
	return div;
}

function findRoot(view) {
	if (flame.view === view && flame.invert === state.invert)
		return flame.root;
	const root = makeBox(null, -1);
	for (const leaf of groupRows(view, (row) => rows.node[row] * (chains.length || 1) + rows.chain[row])) {
		leaf.frames = pathOf(rows.node[leaf.row]);
		root.add(leaf);
	}
	return root;
}

// Returns the box that is zoomed to.
function drawFlame(view, search) {
	const found = search?.names;
	const graph = element("graph"), full = graph.clientWidth, root = findRoot(view);
	const zoomed = state.zoom.reduce((box, name) => childrenOf(box).find((child) => nameOf(child) === name) || box, root);
	const boxes = document.createDocumentFragment(), pending = zoomed.size ? [[zoomed, 0]] : [];
	let depth = 0;
	flame = { view, root, zoomed, invert: state.invert, drawn: [], current: zoomed };
	for (let box = zoomed.parent; box; box = box.parent)
		boxes.append(drawBox(box, 0, full, found));
	while (pending.length) {
		const [box, start] = pending.pop();
		let left = start;
		boxes.append(drawBox(box, left, full * box.size / zoomed.size, found));
		depth = Math.max(depth, box.depth);
		for (const child of childrenOf(box)) {
			const width = full * child.size / zoomed.size;
			if (width < LEAST_PX)
				break;
			pending.push([child, left]);
			left += width;
		}
	}
	graph.replaceChildren(boxes);
	graph.style.height = `${(depth + 1) * ROW_PX}px`;
	zoomed.div?.classList.add("current");
	element("reset").disabled = zoomed === root;
	return zoomed;
}

// Brings the first match into view, or else the frame that is zoomed to.
function scrollToSubject() {
	const matches = flame.drawn.filter((box) => box.depth >= flame.zoomed.depth && box.div.classList.contains("match"));
	const depth = matches.length ? matches.reduce((least, box) => Math.min(least, box.depth), Infinity) : flame.zoomed.depth;
	const pane = element("graph").parentNode, top = depth * ROW_PX;
	if (top < pane.scrollTop || top > pane.scrollTop + pane.clientHeight / 2)
		pane.scrollTop = top - 2 * ROW_PX;
}

function neighbour(box, key) {
	const row = flame.drawn.filter((other) => other.depth === box.depth).sort((a, b) => a.left - b.left);
	return new Map([
		["ArrowUp", box.parent], ["ArrowDown", flame.drawn.filter((other) => other.parent === box).at(-1)],
		["ArrowLeft", row[row.indexOf(box) - 1]], ["ArrowRight", row[row.indexOf(box) + 1]],
	]).get(key);
}

function onFlameKey(event) {
	if (event.key === "Enter")
		update({ zoom: pathTo(flame.current) });
	if (!event.key.startsWith("Arrow") || !flame.drawn.length)
		return;
	const box = neighbour(flame.current, event.key) || flame.current;
	flame.current.div.classList.remove("current");
	flame.current = box;
	box.div.classList.add("current");
	box.div.scrollIntoView({ block: "nearest" });
	const { left, top } = box.div.getBoundingClientRect();
	showTip(describeBox(box), left, top + 4);
	event.preventDefault();
}

function listenToFlame() {
	const graph = element("graph"), boxAt = (event) => event.target.box;
	graph.addEventListener("click", (event) => boxAt(event) && update({ zoom: pathTo(boxAt(event)) }));
	graph.addEventListener("mousemove",
		(event) => (boxAt(event) ? showTip(describeBox(boxAt(event)), event.clientX, event.clientY) : hideTip()));
	graph.addEventListener("mouseleave", hideTip);
	graph.addEventListener("blur", hideTip);
	graph.addEventListener("keydown", onFlameKey);
}
