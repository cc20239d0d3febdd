// SPDX-License-Identifier: GPL-2.0 OR MIT
// Numbers as words, and elements. Names from the profile are only ever set as text.

const SECOND = 1e9;
const MILLISECOND = 1e6;
const WEIGHT_OF_ONE = 1000;
const KEPT_END = 26;

const element = (id) => document.getElementById(id);
const profile = JSON.parse(element("profile").textContent);
const byCount = profile.weight === "count";

const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const grouped = new Intl.NumberFormat("en");
const number = (value) => grouped.format(Math.round(value));
const amount = (weight) => (byCount ? number(weight / WEIGHT_OF_ONE) : time(weight));
const counted = (count, noun) => `${number(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
const waits = (count) => counted(count, "wait");
const decimal = (value) => (value >= 100 ? number(value) : String(Number(value.toPrecision(2))));
const sum = (values) => values.reduce((a, b) => a + b, 0);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const getOrAdd = (map, key, make) => map.get(key) ?? map.set(key, make()).get(key);

function once(make) {
	let made;
	return () => (made ??= make());
}

function time(ns) {
	if (ns < 0.5)
		return "0 s";
	const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(
		([, least]) => ns >= 0.9995 * least) || ["ns", 1];
	return `${ns >= 99.95 * size ? number(ns / size) : (ns / size).toPrecision(3)} ${unit}`;
}

// A rate is weight for each nanosecond. People read it as threads, or as waits a second.
const level = (rate) => (byCount ? rate * SECOND / WEIGHT_OF_ONE : rate);
const LEVEL_UNIT = byCount ? "waits/s" : "threads";
const describeLevel = (value) => `${decimal(value)} ${decimal(value) === "1" && !byCount ? "thread" : LEVEL_UNIT}`;
const eachSecond = (rate) => (byCount ? decimal(level(rate)) : time(rate * SECOND));
const signed = (rate) => `${rate < 0 ? "−" : "+"}${eachSecond(Math.abs(rate))}`;

// A part's clock is local time already. `step` says how fine the time should be.
function clock(part, ns, step = 0) {
	const date = new Date(Math.min(part.clock + Math.round(ns / MILLISECOND), 8e15));
	const [day, text] = date.toISOString().split("T");
	const digits = text.slice(0, step >= 60 * SECOND ? 5 : step >= SECOND ? 8 : 12);
	return part.length > 23 * 3600 * SECOND ? `${day.slice(-5)} ${digits}` : digits;
}

function fill(made, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			made.addEventListener(name, value);
		else
			made.setAttribute(name, value);
	}
	made.append(...children);
	return made;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
	fill(document.createElementNS(element("chart").namespaceURI, tag), attributes, children);

// Long paths differ at their ends, so it is the middle that gives way.
function keepingEnd(text, size = KEPT_END) {
	const characters = Array.from(text);
	return html("span", { class: "cut" },
		html("span", {}, characters.slice(0, -size).join("")), html("span", {}, characters.slice(-size).join("")));
}

function showTip(text, x, y) {
	const tip = element("tip");
	tip.hidden = false;
	tip.textContent = text;
	tip.style.left = "0";
	tip.style.left = `${clamp(x + 12, 0, innerWidth - tip.offsetWidth - 24)}px`;
	tip.style.top = `${clamp(y + 16, 0, innerHeight - tip.offsetHeight - 4)}px`;
}

function hideTip() {
	element("tip").hidden = true;
}
