// What every page needs. Names come from a Lua script, so they only ever become text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const ROWS_AT_A_TIME = 25;

const byId = id => document.getElementById(id);
const asCount = value => Math.round(value).toLocaleString("en-US");
const asShare = value => value.toFixed(3);
const asPercent = value => (100 * value).toFixed(1) + "%";
const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const largest = (items, measure) => items.reduce((most, item) => Math.max(most, measure(item)), 0);

function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

function fill(parent, children) {
    parent.replaceChildren();
    children.forEach(child => parent.append(child));
}

function legendEntry(colour, text) {
    const swatch = element("span", {className: "swatch"});
    swatch.style.background = colour;
    return element("span", {}, swatch, text);
}

// A column has a `title` and a `value` of a row, which may be null. One with a `format` holds
// numbers. The rows come sorted, by `sortedBy` if that is given.
function table(columns, rows, {sortedBy, onChoose} = {}) {
    const classOf = column => column.format ? "number" : column.className ?? "";
    const body = element("tbody");
    const more = element("button", {onclick: () => show(body.rows.length + 8 * ROWS_AT_A_TIME)});
    const headings = columns.map(column => element("th", {className: classOf(column)},
        element("button", {onclick: () => sortBy(column)}, column.title)));
    rows = [...rows];

    function cell(column, row) {
        const value = column.value(row);
        const text = value === null ? "" : column.format ? column.format(value) : value;
        return element("td", {className: classOf(column), title: column.format ? "" : text}, text);
    }

    function show(count) {
        fill(body, rows.slice(0, count).map(row => element(
            "tr", onChoose ? {className: "chooses", onclick: () => onChoose(row)} : {},
            ...columns.map(column => cell(column, row)))));
        more.hidden = count >= rows.length;
        more.textContent = `Show more of ${asCount(rows.length)}`;
    }

    // Numbers fall and names rise, until the heading is chosen again.
    function sortBy(column) {
        const heading = headings[columns.indexOf(column)];
        const present = heading.getAttribute("aria-sort");
        const rises = present ? present === "descending" : !column.format;
        const collator = new Intl.Collator("en", {numeric: true});
        const compare = column.format ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
        rows.sort((a, b) => (rises ? 1 : -1) * compare(column.value(a), column.value(b)));
        headings.forEach(other => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
        show(Math.max(body.rows.length, ROWS_AT_A_TIME));
    }

    if (sortedBy)
        sortBy(columns.find(column => column.title === sortedBy));
    else
        show(ROWS_AT_A_TIME);
    const head = element("thead", {}, element("tr", {}, ...headings));
    return element("div", {className: "table"}, element("table", {}, head, body), more);
}
