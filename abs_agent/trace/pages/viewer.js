"use strict";
// Everything from the trace enters the page as a text node, never as markup.

const trace = JSON.parse(document.getElementById("trace").textContent);
const nodes = new Map(trace.nodes.map((node) => [node.id, node]));
const buttons = new Map();
const columns = [];
const winning = new Set();
for (let node = nodes.get(trace.winner); node && !winning.has(node.id); node = nodes.get(node.parent)) {
  winning.add(node.id);
}
let chosen = null;

const FATES = {
  kept: "Kept.",
  pruned: "Pruned: it failed, or others had more trust.",
  dropped: "Dropped: a repeat or a draft, which takes no part in the vote.",
  open: "The search ended before this step was ranked.",
};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const lastLine = (text) => text.trim().split("\n").pop().slice(0, 200);
const isScored = (node) => node.trust !== 0 || node.p_correct !== null;
const isFaulty = (node) => node.error !== null || node.objections.length > 0;
const isRejected = (node) => node.feedback !== null;
const isRepaired = (node) => trace.nodes.some((other) => other.repairs === node.id);
const leaderOf = (node) => nodes.get(node.merged_into) ?? node;
const sourceOf = (node) => nodes.get(node.repairs ?? node.parent);

function gist(node) {
  if (node.error !== null) return `✗ ${node.error.match(/^\w*(?:Error|Exception)\b.*/m)?.[0] ?? lastLine(node.error)}`;
  if (node.refusal !== null) return `No answer: ${node.refusal}`;
  if (!node.is_proposal) return lastLine(node.step);
  return `→ ${node.figures.length ? "a chart" : (node.answer ?? lastLine(node.observation))}`;
}

function card(node) {
  const trust = isScored(node) ? `trust ${Math.exp(node.trust).toFixed(2)}` : "";
  const fate = { merged: `same as #${node.merged_into}`, kept: isRejected(node) ? "kept, but rejected" : "kept" }[node.fate] ?? node.fate;
  const top = element("span", "top", element("span", "", `#${node.id} ${fate}`), element("span", "", trust));
  const button = element("button", `node ${node.fate}`, top);
  if (node.fate !== "merged") {
    const below = node.objections.length ? `check: ${node.objections[0].check}` : lastLine(node.step);
    button.append(element("span", "gist", gist(node)));
    if (below !== gist(node)) button.append(element("span", "source", below));
  }
  button.classList.toggle("winning", winning.has(node.id));
  button.classList.toggle("faulty", isFaulty(node));
  Object.assign(button, { type: "button", tabIndex: -1, id: `node-${node.id}`, onclick: () => choose(node) });
  button.setAttribute("aria-pressed", "false");
  buttons.set(node.id, button);
  return button;
}

function roundHeading(round) {
  const width = round.width === null ? "not ranked" : `width ${round.width}`;
  const heading = element("header", "", element("h3", "", `Round ${round.round}`));
  heading.append(element("div", "quiet", `${count(round.samples, "sample")}, ${width}`));
  if (round.uncertainty !== null) {
    const level = element("div", "");
    level.style.width = `${100 * round.uncertainty}%`;
    heading.append(element("div", "quiet", `uncertainty ${round.uncertainty.toFixed(2)}`), element("div", "gauge", level));
  }
  return heading;
}

function drawTree() {
  const tree = document.getElementById("tree");
  const places = new Map();
  // Steps stand in the order of those that they come from, so that few lines cross. Fresh samples come last.
  const place = (node) => places.get(sourceOf(leaderOf(node))?.id) ?? trace.nodes.length;
  for (const round of trace.rounds) {
    const members = trace.nodes.filter((node) => node.round === round.round);
    members.sort((a, b) => place(a) - place(b) || leaderOf(a).id - leaderOf(b).id || a.id - b.id);
    members.forEach((node) => places.set(node.id, places.size));
    tree.append(element("section", "round", roundHeading(round), ...members.map(card)));
    if (members.length) columns.push(members);
  }
}

function drawEdges() {
  const edges = document.getElementById("edges");
  const middle = (button) => button.offsetTop + button.offsetHeight / 2;
  const paths = [];
  for (const node of trace.nodes) {
    const [from, to] = [buttons.get(sourceOf(node)?.id), buttons.get(node.id)];
    if (!from || !to || (node.fate === "merged" && node.repairs === null && !winning.has(node.id))) continue;
    const [x1, x2] = [from.offsetLeft + from.offsetWidth, to.offsetLeft];
    const path = document.createElementNS(edges.namespaceURI, "path");
    const bend = (x1 + x2) / 2;
    path.setAttribute("d", `M${x1} ${middle(from)} C${bend} ${middle(from)} ${bend} ${middle(to)} ${x2} ${middle(to)}`);
    path.classList.toggle("repair", node.repairs !== null);
    path.classList.toggle("winning", winning.has(node.id));
    paths.push(path);
  }
  edges.replaceChildren(...paths);
}

const block = (title, text, kind = "") => (text ? [element("h3", "", title), element("pre", kind, text)] : []);

function exchange(title, prompt, replies) {
  if (prompt === null) return [];
  const parts = trace.prompts[prompt].flatMap((message) => block(message.role, message.content));
  const said = replies.flatMap((reply) => block("The reply", reply || "(empty)"));
  return [element("details", "", element("summary", "", title), ...parts, ...said)];
}

function scores(node) {
  const figures = [
    ["P, of writing it", node.log_p === null ? "not given" : Math.exp(node.log_p).toFixed(2)],
    ["E, the verdict", node.p_correct === null ? "not asked" : node.p_correct.toFixed(2)],
    ["Trust", isScored(node) ? Math.exp(node.trust).toFixed(2) : "not used"],
  ];
  return element("dl", "", ...figures.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
}

function describe(node) {
  const story = [
    node.fate === "merged" ? `Merged: it means the same as step ${node.merged_into}.` : FATES[node.fate],
    isRejected(node) && (isFaulty(node) ? "It was rejected for a fault." : "The verifier rejected it."),
    winning.has(node.id) && "It is on the winning path.",
    node.round > 1 && !sourceOf(node) && "It is a fresh start from the question.",
    node.repairs !== null && `It was written to repair step ${node.repairs}.`,
    node.p_correct !== null && node.verifier_prompt === null && "Its verdict needed no call of its own.",
    node.reused && "The reply came from the response cache.",
  ];
  const picture = (data) => Object.assign(element("img", "figure"), { src: `data:image/png;base64,${data}`, alt: "The step's figure" });
  document.getElementById("step").replaceChildren(
    element("h2", "", `Step ${node.id}, round ${node.round}`),
    element("p", "quiet", story.filter(Boolean).join(" ")),
    scores(node),
    ...block("The step", node.step),
    ...block(node.error !== null ? "It failed" : "What it gave", node.observation || node.answer, node.error === null ? "aligned" : ""),
    ...node.figures.map(picture),
    ...block("Rows", node.workings.join("\n")),
    ...block("Checks", node.objections.map((objection) => objection.warning).join("\n")),
    ...block("What may be amiss", node.hints.join("\n")),
    ...block("Notes", node.notes.join("\n")),
    ...block(isRepaired(node) ? "Feedback sent for its repair" : "Why it was rejected", node.feedback),
    ...block("The approach that it was asked to take", node.approach),
    ...exchange("What was sent to write it", node.prompt, [node.reply]),
    ...exchange("What was sent to judge it", node.verifier_prompt, node.verifier_replies),
  );
}

function choose(node, focus = true) {
  for (const [each, pressed] of [[chosen, false], [node, true]]) {
    if (!each) continue;
    buttons.get(each.id).setAttribute("aria-pressed", String(pressed));
    buttons.get(each.id).tabIndex = pressed ? 0 : -1;
  }
  chosen = node;
  describe(node);
  if (focus) buttons.get(node.id).focus();
}

function neighbour(key) {
  const at = columns.findIndex((members) => members.includes(chosen));
  const column = columns[at];
  const row = column.indexOf(chosen);
  const children = trace.nodes.filter((node) => sourceOf(node) === chosen);
  return {
    ArrowUp: column[row - 1],
    ArrowDown: column[row + 1],
    ArrowLeft: sourceOf(chosen),
    ArrowRight: children.find((node) => winning.has(node.id)) ?? children[0],
    Home: column[0],
    End: column.at(-1),
    w: nodes.get(trace.winner),
    // A fresh start comes from no step, so no arrow leads to it.
    n: columns[at + 1]?.[0],
    p: columns[at - 1]?.[0],
  }[key.length === 1 ? key.toLowerCase() : key];
}

document.addEventListener("keydown", (event) => {
  // A table or the step's details scroll by these keys, and Home and End belong to the page.
  const isTaken = event.target.closest(".scroll, #step, pre") || (["Home", "End"].includes(event.key) && !event.target.closest("#tree"));
  if (!chosen || isTaken) return;
  const target = !(event.ctrlKey || event.metaKey || event.altKey) && neighbour(event.key);
  if (target) choose(target);
  if (target || (event.key.startsWith("Arrow") && !event.altKey)) event.preventDefault();
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
});

drawTree();
new ResizeObserver(drawEdges).observe(document.getElementById("tree"));
if (columns.length) choose(nodes.get(trace.winner) ?? columns[0][0], false);
else document.getElementById("step").append(element("p", "quiet", "The search took no step."));
