// The page of a CPU profile. A function has the colour of the activity that most of its own time
// went to.
const ACTIVITY_COLOURS = {
    "tier 0": "#f4a582", "tier 1": "#fdd57e", "tier 2": "#9bd3a0", "runtime": "#8fd0d6",
    "library": "#a6bdf0", "collector": "#d9b3e6", "compiler": "#d8c3a5",
};
const CALLER_COLOUR = "#d9dde2";
const ROW_HEIGHT = 19;
const NARROWEST_SHARE = 0.0005;

const ofAll = samples => data.samples ? samples / data.samples : 0;
const root = {function: {label: "all", self: 0}, self: 0, total: data.samples, children: []};
let focus = root;

function buildTree() {
    const calls = [root];
    for (const [parent, number, self, total] of data.calls) {
        const call = {parent: calls[parent], function: data.functions[number], self, total, children: []};
        call.parent.children.push(call);
        calls.push(call);
    }
    calls.forEach(call => call.children.sort((a, b) => b.total - a.total));
}

function colourOf({self, activities}) {
    if (self === 0)
        return CALLER_COLOUR;
    return ACTIVITY_COLOURS[Object.keys(activities).sort((a, b) => activities[b] - activities[a])[0]];
}

function matches(call) {
    return call.function.label.toLowerCase().includes(byId("find").value.toLowerCase());
}

function matchingSamples(call) {
    return call !== root && matches(call) ? call.total : sum(call.children, matchingSamples);
}

function flame(call, depth, left, width) {
    const text = `${call.function.label}: ${asPercent(ofAll(call.total))} in all, ` +
                 `${asPercent(ofAll(call.self))} its own (${asCount(call.total)} samples)`;
    const made = element("div", {
        title: text,
        className: matches(call) ? "" : "dimmed",
        onmouseenter: () => { byId("pointed").textContent = text; },
        onclick: () => { focus = call; showFlames(); },
    }, call.function.label);
    Object.assign(made.style, {top: `${depth * ROW_HEIGHT}px`, left: `${100 * left}%`,
                               width: `${100 * width}%`, background: colourOf(call.function)});
    return made;
}

function showFlames() {
    const callers = [];
    for (let call = focus.parent; call; call = call.parent)
        callers.unshift(call);
    const flames = callers.map((call, depth) => flame(call, depth, 0, 1));
    let rows = 0;
    (function add(call, depth, left) {
        const width = call.total / focus.total;
        if (!(width >= NARROWEST_SHARE))
            return;
        flames.push(flame(call, depth, left, width));
        rows = Math.max(rows, depth + 1);
        for (const child of call.children) {
            add(child, depth + 1, left);
            left += child.total / focus.total;
        }
    })(focus, callers.length, 0);
    fill(byId("flames"), flames);
    byId("flames").style.height = `${rows * ROW_HEIGHT}px`;
    byId("found").textContent =
        byId("find").value ? `${asPercent(ofAll(matchingSamples(root)))} of the samples` : "";
}

function showTables() {
    const shareOfSelf = name => ({title: name, format: asPercent,
        value: row => row.activities[name] ? row.activities[name] / row.self : null});
    fill(byId("functions"), [table([
        {title: "function", value: row => row.label},
        {title: "self", value: row => ofAll(row.self), format: asPercent},
        {title: "total", value: row => ofAll(row.total), format: asPercent},
        {title: "samples", value: row => row.self, format: asCount},
        ...["tier 0", "tier 1", "tier 2", "runtime"].map(shareOfSelf),
    ], data.functions, {sortedBy: "self", onChoose: row => {
        byId("find").value = row.label;
        showFlames();
        byId("find").scrollIntoView();
    }})]);
    fill(byId("lines"), [table([
        {title: "where", value: row => `${row.file}:${row.line}`},
        {title: "function", value: row => row.name},
        {title: "self", value: row => ofAll(row.samples), format: asPercent},
        {title: "source", value: row => row.text.trim().slice(0, 200), className: "code"},
    ], data.lines, {sortedBy: "self"})]);
}

byId("total").textContent = `${asCount(data.samples)} samples, one for each millisecond of CPU time.`;
fill(byId("activities"), Object.entries(data.activities).map(([name, samples]) =>
    legendEntry(ACTIVITY_COLOURS[name], `${name} ${asPercent(ofAll(samples))}`)));
byId("find").oninput = showFlames;
buildTree();
showFlames();
showTables();
