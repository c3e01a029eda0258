// The page of one prediction log, or of several side by side. A site's figures are lists, by log.
const LOG_COLOURS = ["#2166ac", "#d6604d", "#1b7837", "#762a83", "#b8860b", "#4d4d4d"];
const PLOT = {
    left: 48, top: 14, size: 370, circles: 400, largestRadius: 14, bins: 10, leastShareOfBin: 0.001,
};

const isComparison = data.logs.length > 1;
const colourOf = log => LOG_COLOURS[log % LOG_COLOURS.length];
const labelOf = log => `[${log + 1}] ${data.logs[log].mode}`;
const isBranch = site => site.kind !== "type" && site.kind !== "call";
const placeOf = site => `${site.file}:${site.line}:${site.column}`;
const chosenLog = () => byId("log").selectedIndex;
const impactOf = (site, log = chosenLog()) =>
    site.executions[log] * Math.abs(site.predicted[log] - site.actual[log]);

function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        if (!groups.has(keyOf(item)))
            groups.set(keyOf(item), []);
        groups.get(keyOf(item)).push(item);
    }
    return groups;
}

function showRuns() {
    fill(byId("runs"), data.logs.map((log, index) => element("p", {},
        legendEntry(colourOf(index), `${labelOf(index)}: ${log.file}, ${asCount(log.sites)} sites `),
        element("span", {className: "note"}, log.run))));
    const warn = text => byId("runs").append(element("p", {className: "warning"}, text));
    if (data.inputs_differ)
        warn("The runs had different inputs, so their actual counts differ too.");
    if (data.sites.length === 0)
        warn(isComparison ? "The logs have no site in common." : "No site ran.");
}

function scoreTable(title, partOf, rates) {
    const labels = isComparison ? {compiled: "compiled in all", uncompiled: "others"}
                                : {compiled: "once compiled", uncompiled: "never compiled"};
    const rows = Object.entries(labels).flatMap(([key, label]) => data.logs.map((log, index) =>
        ({label: isComparison ? `${labelOf(index)}, ${label}` : label, ...partOf(log[key])})));
    const columns = [
        {title, value: row => row.label},
        {title: "sites", value: row => row.sites, format: asCount},
        {title: "executions", value: row => row.executions, format: asCount},
        ...Object.entries(rates).map(([key, name]) =>
            ({title: name, value: row => row[key], format: asPercent})),
    ];
    const present = rows.filter(row => row.sites > 0);
    return present.length ? table(columns, present) : "";
}

function guardTable() {
    const signed = value => (value > 0 ? "+" : "") + asCount(value);
    const rows = data.logs.flatMap((log, index) => log.guards.map(guard =>
        ({label: isComparison ? `${labelOf(index)}, ${guard.name}` : guard.name, ...guard})));
    return rows.length === 0 ? "" : table([
        {title: "Guards", value: row => row.label},
        {title: "sites", value: row => row.sites, format: asCount},
        {title: "executions", value: row => row.executions, format: asCount},
        {title: "misses saved", value: row => row.misses_saved, format: signed},
        {title: "error saved", value: row => row.error_saved, format: signed},
    ], rows);
}

function showScores() {
    const choices = {right: "right", perfect: "perfect", unpredicted: "no prediction"};
    fill(byId("scores"), [
        scoreTable("Branches", score => score, {
            miss_rate: "miss rate", perfect_miss_rate: "perfect",
            weighted_error: "weighted error", overlap: "overlap"}),
        scoreTable("Operand types", score => score.types, choices),
        scoreTable("Callees", score => score.calls, choices),
        guardTable(),
    ]);
}

// The calibration plot.

const plotX = share => PLOT.left + share * PLOT.size;
const plotY = share => PLOT.top + (1 - share) * PLOT.size;

function draw(tag, attributes, text = "", parent = byId("plot")) {
    const shape = document.createElementNS(parent.namespaceURI, tag);
    Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
    shape.append(text);
    return parent.appendChild(shape);
}

function drawAxes() {
    const line = (x1, y1, x2, y2, style) =>
        draw("line", {x1: plotX(x1), y1: plotY(y1), x2: plotX(x2), y2: plotY(y2), class: style});
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
        line(share, 0, share, 1, "grid");
        line(0, share, 1, share, "grid");
        draw("text", {x: plotX(share), y: plotY(0) + 16, "text-anchor": "middle"}, share);
        draw("text", {x: plotX(0) - 8, y: plotY(share) + 4, "text-anchor": "end"}, share);
    }
    line(0, 0, 1, 1, "ideal");
    draw("text", {x: plotX(0.5), y: plotY(0) + 32, "text-anchor": "middle"}, "predicted");
    draw("text", {transform: `translate(10 ${plotY(0.5)}) rotate(-90)`, "text-anchor": "middle"},
         "actual");
}

function drawLog(log, branches) {
    const weight = site => site.executions[log];
    const busiest = [...branches].sort((a, b) => weight(b) - weight(a)).slice(0, PLOT.circles);
    for (const site of busiest) {
        const r = Math.max(1.5, PLOT.largestRadius * Math.sqrt(weight(site) / weight(busiest[0])));
        const circle = draw("circle", {cx: plotX(site.predicted[log]), cy: plotY(site.actual[log]),
                                       r, fill: colourOf(log), class: "site"});
        draw("title", {}, `${placeOf(site)}, ${asCount(weight(site))} executions`, circle);
        circle.onclick = () => reveal(site);
    }
    const bins = groupBy(branches, site =>
        Math.min(PLOT.bins - 1, Math.floor(site.predicted[log] * PLOT.bins)));
    const mean = (sites, key) => sum(sites, site => weight(site) * site[key][log]) / sum(sites, weight);
    const least = PLOT.leastShareOfBin * sum(branches, weight);
    const busy = [...bins].filter(([, sites]) => sum(sites, weight) >= least);
    const points = busy.sort(([a], [b]) => a - b).map(([, sites]) =>
        `${plotX(mean(sites, "predicted"))},${plotY(mean(sites, "actual"))}`);
    draw("polyline", {points: points.join(" "), stroke: colourOf(log), class: "curve"});
}

// The sites, and the source.

function chosenSites() {
    const kinds = byId("kind").value.split(" ");
    const text = byId("find").value.toLowerCase();
    return data.sites.filter(site => kinds.includes(site.kind) &&
        `${placeOf(site)} ${site.function} ${site.site}`.toLowerCase().includes(text));
}

function showSites() {
    const log = chosenLog();
    const ifAny = (key, column) => data.sites.some(site => site[key][log]) ? [column] : [];
    const predictions = data.logs.map((_, index) => ({
        title: isComparison ? labelOf(index) : "predicted",
        value: site => site.predicted[index], format: asShare}));
    fill(byId("sites"), [table([
        {title: "where", value: site => placeOf(site).replace(/^[^[]*\//, "")},
        {title: "function", value: site => site.function},
        {title: "kind", value: site => site.kind},
        {title: "outcome", value: site => site.outcome[log]},
        ...ifAny("expected", {title: "expected", value: site => site.expected[log]}),
        {title: "executions", value: site => site.executions[log], format: asCount},
        ...ifAny("model", {title: "model", value: site => site.model[log], format: asShare}),
        ...ifAny("guard", {title: "guard", value: site => site.guard[log]}),
        ...predictions,
        {title: "actual", value: site => site.actual[log], format: asShare},
        {title: "impact", value: impactOf, format: asCount},
        {title: "excess misses", value: site => site.excess_misses[log], format: asCount},
        {title: "compiled", value: site => site.compiled[log] ? "yes" : "no"},
    ], chosenSites(), {sortedBy: "impact", onChoose: reveal})]);
}

function describe(site) {
    const log = chosenLog();
    const subject = isBranch(site) ? site.kind : site.outcome[log];
    return `${subject}: predicted ${asShare(site.predicted[log])}, was ${asShare(site.actual[log])}`;
}

function sourceLine(text, number, sites, mostImpact) {
    const impact = sum(sites, site => impactOf(site));
    const worst = [...sites].sort((a, b) => impactOf(b) - impactOf(a))[0];
    const line = element("div", {title: sites.map(describe).join("\n")},
        element("span", {className: "margin"}, number),
        element("span", {className: "margin impact"}, worst ? asCount(impact) : ""),
        element("span", {}, text));
    if (worst && impact >= mostImpact / 100 && impact >= 0.5)
        line.append(element("span", {className: "sites"}, describe(worst)));
    if (impact > 0)
        line.style.background = `rgba(230, 85, 40, ${0.55 * Math.sqrt(impact / mostImpact)})`;
    return line;
}

function showSource() {
    const file = data.files[byId("file").value];
    const byLine = groupBy(chosenSites(), site => `${site.line} ${site.file}`);
    const mostImpact = largest([...byLine.values()], sites => sum(sites, site => impactOf(site)));
    if (!file?.lines) {
        fill(byId("source"), [" No file of this name holds the code that the log is of."]);
        return;
    }
    fill(byId("source"), file.lines.map((text, index) =>
        sourceLine(text, index + 1, byLine.get(`${index + 1} ${file.name}`) ?? [], mostImpact)));
}

function reveal(site) {
    byId("file").value = data.files.findIndex(file => file.name === site.file);
    showSource();
    const line = byId("source").children[site.line - 1];
    line?.classList.add("chosen");
    (line ?? byId("source")).scrollIntoView({block: "center"});
}

function listFiles() {
    const byFile = groupBy(data.sites, site => site.file);
    const files = data.files.map((file, index) =>
        ({index, ...file, impact: sum(byFile.get(file.name), site => impactOf(site))}));
    files.sort((a, b) => !a.lines - !b.lines || b.impact - a.impact);
    fill(byId("file"), files.map(file => element("option", {value: file.index}, file.name)));
}

showRuns();
showScores();
drawAxes();
data.logs.forEach((_, log) =>
    drawLog(log, data.sites.filter(site => isBranch(site) && site.executions[log] > 0)));
fill(byId("log"), data.logs.map((_, log) => element("option", {}, labelOf(log))));
byId("log-label").hidden = !isComparison;
listFiles();
for (const id of ["log", "kind", "find"])
    byId(id).oninput = () => { showSites(); showSource(); };
byId("file").oninput = showSource;
showSites();
showSource();
